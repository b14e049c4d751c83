import { spawn } from "node:child_process";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { gunzipSync } from "node:zlib";
import type { Page } from "@playwright/test";
import { type Hex, parseAbi } from "viem";
import { type App, DAY, expect, YES } from "./support";
import { Audit } from "./support/audit";
import { Chain } from "./support/chain";
import { stopProcess } from "./support/devnet";
import { test as base } from "./support/hosts";
import { getDefinition, MarketPage } from "./support/market";
import { Wallet } from "./support/wallet";

const FIXTURES = "tests/fixtures/release-1";
/** Without it anvil continues at today's date, which would change the markets' stages. */
const LAST_BLOCK_TIMESTAMP = "1799407540";
const DEMO_1 = "0x70997970C51812dc3A010C7d01b50e0d17dc79C8";
/** The keys of anvil's default accounts 1 and 4, which are public. */
const DEMO_1_KEY = "0x59c6995e998f97a5a0044966f0945389dc9e86dae88c7a8412f4603b6b78690d";
const CASE_2_CLAIMANT_KEY = "0x47e179ec197488593b187f80a00eb0da91f1b9d0b13f8733639f19c30a34926a";
/** Protocol 1's `Holding` and `Resolution` differ from today's. These are their first fields. */
const RELEASE_1_ABI = parseAbi([
  "function holding(uint256, address) view returns ((int256 net, uint256[] shares))",
  "function resolution(uint256) view returns ((bytes32 journalHead, address dossier, uint32 verdictAt, uint8 outcome, uint16 confidenceBps, uint32 steps, uint32 attempts))",
]);
const MARKET_3_QUESTION = "Does Rodri matter more to Manchester City than Erling Haaland?";
/** Both deployments are named Devnet, so the app adds their ids. */
const [CURRENT_NAME, RELEASE_1_NAME] = ["Devnet (devnet)", "Devnet (old)"];
/** The raw CID of each bundle file, by market id. */
const BUNDLE_CIDS = {
  3: "bafkreieocz6leqcbptka5dxszccr7s37ayb7okv5j5la4g6kdwd5frvkpe",
  4: "bafkreihblumot4dfvhpsf6ohgkncq6tk2t2zxjqrf4y6wsdqvnhvrpf3k4",
  5: "bafkreiger4j4tljrh3vovdwdov5eqjijohjkzdc34gohm4yxfuelpufhge",
  15: "bafkreidtnscmtf2dpotxxvnloybpz2ynd4y6hjzvmz5qbbkjtlve7ex2ya",
};

/** `release1` is a fresh copy of the saved chain, listed as `old` after the protocol 2 devnet. */
const test = base.extend<{ release1: Chain }>({
  release1: async ({ context, devnet }, use) => {
    const directory = await mkdtemp(join(tmpdir(), "construe-release-1-"));
    const statePath = join(directory, "state.json");
    await writeFile(statePath, gunzipSync(await readFile(`${FIXTURES}/anvil-state.json.gz`)));
    const flags = ["--load-state", statePath, "--chain-id", "784", "--hardfork", "shanghai", "--port", "0"];
    const anvil = spawn("anvil", [...flags, "--timestamp", LAST_BLOCK_TIMESTAMP], {
      stdio: ["ignore", "pipe", "inherit"],
    });
    try {
      const url = await readRpcUrl(anvil.stdout);
      anvil.stdout.resume();
      const [saved] = JSON.parse(await readFile(`${FIXTURES}/deployments.json`, "utf8"));
      const chain = new Chain({ ...saved, id: "old", rpcs: [url] });
      await chain.callRpc("evm_mine");
      await context.route("**/deployments.json", (route) =>
        route.fulfill({ json: [devnet.deployment, chain.deployment] }),
      );
      await use(chain);
    } finally {
      await stopProcess(anvil);
      await rm(directory, { recursive: true });
    }
  },
});

// The devnet's collateral differs from the saved chain's in symbol and decimals.
test.use({ devnetOptions: { token: 6 } });

async function readRpcUrl(output: NodeJS.ReadableStream): Promise<string> {
  for await (const line of createInterface(output)) {
    if (line.startsWith("Listening on ")) return line.replace("Listening on ", "http://");
  }
  throw new Error("anvil exited before it printed its address");
}

async function connectWallet(app: App, chain: Chain, privateKey: Hex, route: string): Promise<Wallet> {
  const wallet = new Wallet(chain, privateKey);
  await wallet.inject(app.page);
  await app.open(route);
  await app.connect();
  return wallet;
}

function getSection(page: Page, name: string) {
  return page.getByRole("region", { name, exact: true });
}

test("the list shows all 15 markets, and markets 3 and 15 verify", async ({ app, page, release1 }) => {
  await app.open(`/?on=${release1.deployment.id}`);
  const getListedIds = async () => {
    const links = await page.locator("article a").evaluateAll((all) => all.map((link) => link.getAttribute("href")));
    return new Set(links.flatMap((href) => href?.match(/^#\/market\/(\d+)\?on=old/)?.[1] ?? []).map(Number));
  };
  await expect.poll(getListedIds).toEqual(new Set(Array.from({ length: 15 }, (_, index) => index + 1)));

  const audit = new Audit(page);
  for (const marketId of [3, 15]) {
    await app.open(`/market/${marketId}/verify?on=old`);
    await expect(audit.headline).toContainText(/Verified\s*\d+ passed, 0 failed, 1 unknown. Read from one node./);
  }
  await expect(page.getByTitle(BUNDLE_CIDS[15])).toBeVisible();

  await app.open("/market/8?on=old");
  const { verdict } = new MarketPage(app);
  await expect(verdict.getByRole("blockquote"), "a single verdict, and no rounds").toHaveCount(1);
  await expect(verdict).not.toContainText("Round");
  await expect(page.getByRole("list", { name: "Failed attempts" })).toContainText(
    "Attempt 1: the answer was malformed",
  );
});

test("Demo 1 claims its winnings and its refund exactly", async ({ app, page, release1 }) => {
  const initialBalance = await release1.getBalance(DEMO_1);
  const wallet = await connectWallet(app, release1, DEMO_1_KEY, "/market/3?on=old");
  await app.getButton("Claim 83.40 RITUAL").click();
  await app.confirm();
  expect(await wallet.getBalanceExcludingGas()).toBe(initialBalance + 83400170613613534751n);

  await page.getByRole("link", { name: /^Portfolio/ }).click();
  await app.getButton("Claim all: 243.60 RITUAL").click();
  await app.confirm();
  expect(await wallet.getBalanceExcludingGas()).toBe(initialBalance + 327007634871966387259n);
  await expect(getDefinition(getSection(page, RELEASE_1_NAME), "To claim")).toHaveText("0.00 RITUAL");
});

test("a holder sells, and starts a resolution", async ({ app, page, release1 }) => {
  const initialBalance = await release1.getBalance(DEMO_1);
  const wallet = await connectWallet(app, release1, DEMO_1_KEY, "/market/2?on=old");
  await new MarketPage(app).sell("No");
  const [sale] = (await wallet.getReceipts()).flatMap((receipt) =>
    release1.getEvents<{ amount: bigint; shares: bigint }>(receipt, "market", "Sold"),
  );
  expect(sale?.shares).toBe(177890588775793807124n);
  // The proceeds exceed the deposit of 95, and the excess stays as credit.
  expect(await wallet.getBalanceExcludingGas()).toBe(initialBalance + release1.toBaseUnits(95));
  const holding = await release1.client.readContract({
    address: release1.getContractAddress("market"),
    abi: RELEASE_1_ABI,
    functionName: "holding",
    args: [2n, DEMO_1],
  });
  expect(holding).toMatchObject({ shares: [0n, 0n], net: release1.toBaseUnits(95) - (sale?.amount ?? 0n) });

  await app.open("/market/10?on=old");
  await app.getButton("Start resolution").click();
  await app.confirm();
  await expect(page.getByText("An agent is reading the sources")).toBeVisible();
  const resolution = await release1.client.readContract({
    address: release1.getContractAddress("resolver"),
    abi: RELEASE_1_ABI,
    functionName: "resolution",
    args: [10n],
  });
  expect(resolution).toMatchObject({ attempts: 1 });
});

test("a protocol 1 case shows its pleadings and its panel", async ({ app, page, release1 }) => {
  for (const caseId of [1, 2]) {
    await app.open(`/case/${caseId}?on=${release1.deployment.id}`);
    await expect(page.getByText(/rebuilt this case's prompts/)).toBeVisible();
    await expect(page.getByRole("region", { name: "The claimant" })).toContainText("Found");
    await expect(page.getByRole("region", { name: "The panel of three" })).toContainText(/3 for the/);
  }
});

test("what the court owes shows from the other deployment, and is paid exactly", async ({ app, page, release1 }) => {
  // Case 2 can be appealed for 3 days.
  await release1.callRpc("evm_mine", (await release1.getTimestamp()) + 3 * DAY + 1);
  await release1.write("hearings", "advance", [2n]);
  const wallet = new Wallet(release1, CASE_2_CLAIMANT_KEY);
  await wallet.inject(page);
  await app.open(`/portfolio/${wallet.address}`);
  const section = getSection(page, RELEASE_1_NAME);
  await expect(section).toContainText("The court owes 100.00 RITUAL");
  await section.getByRole("link", { name: "Open to trade or claim" }).click();
  await expect(page.getByTitle("Network and settings")).toContainText(RELEASE_1_NAME);

  await app.connect();
  await app.getButton(/^Claim all/).click();
  await app.reviewDialog.getByRole("button", { name: "Confirm" }).click();
  await expect(getDefinition(app.reviewDialog, "Stakes and bonds")).toHaveText("100.00 RITUAL");
  const initialBalance = await wallet.getBalanceExcludingGas();
  await app.confirm();
  expect(await wallet.getBalanceExcludingGas()).toBe(initialBalance + release1.toBaseUnits(100));
});

test("new markets and new cases need protocol 2", async ({ app, page, release1 }) => {
  const notice = page.getByText("This deployment runs protocol 1. New markets and new cases need protocol 2.");
  for (const path of ["/create?", "/market/8/dispute?", "/court?tab=new&"]) {
    await app.open(`${path}on=${release1.deployment.id}`);
    await expect(notice).toBeVisible();
    await expect(page.getByRole("main").getByRole("textbox")).toHaveCount(0);
  }
  await app.open("/create");
  await expect(page.getByRole("main").getByRole("textbox").first()).toBeVisible();
  await expect(notice).toBeHidden();
});

test("the portfolio shows both deployments, and its links switch between them", async ({
  app,
  page,
  chain,
  release1,
}) => {
  await chain.buy(await chain.createMarket({ question: "Is this on protocol 2?" }), YES, 100, DEMO_1);
  const { symbol } = chain.deployment.collateral;
  const [currentSection, release1Section] = [getSection(page, CURRENT_NAME), getSection(page, RELEASE_1_NAME)];
  const network = page.getByTitle("Network and settings");
  const expectBothSections = async () => {
    await expect(currentSection.locator("tbody tr")).toHaveText([/^Is this on protocol 2\?187\.25 Yes/]);
    await expect(getDefinition(currentSection, "To claim")).toHaveText(`0.00 ${symbol}`);
    await expect(getDefinition(release1Section, "To claim")).toHaveText(
      `327.00 ${release1.deployment.collateral.symbol}`,
    );
  };
  await app.open(`/portfolio/${DEMO_1}`);
  await expectBothSections();
  await expect(release1Section.locator("tbody tr")).toHaveCount(6);
  await expect(release1Section.getByRole("row", { name: MARKET_3_QUESTION })).toContainText("83.40to claim+33.40");
  await expect(release1Section).toContainText("Not audited");
  const todo = release1Section.getByRole("link", { name: /^Check the verdict before disputes close.*James Webb/ });
  await expect(todo).toHaveAttribute("href", /#\/market\/\d+\?on=old$/);
  await expect(page.getByRole("main")).not.toContainText(/verified/i);
  for (const width of [390, 1280]) {
    await page.setViewportSize({ width, height: 900 });
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(width);
    await page.screenshot({ path: test.info().outputPath(`portfolio-${width}.png`), fullPage: true });
  }

  await release1Section.getByRole("link", { name: MARKET_3_QUESTION }).click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(MARKET_3_QUESTION);
  await expect(network).toContainText(RELEASE_1_NAME);
  // The previous route has no `on` parameter, so it means the first deployment.
  await page.goBack();
  await expect(network).toContainText(CURRENT_NAME);

  await release1Section.getByRole("link", { name: "Open to trade or claim" }).click();
  await expect(app.getButton("Claim all: 327.00 RITUAL")).toBeVisible();
  await expectBothSections();
  await currentSection.getByRole("link", { name: "Is this on protocol 2?" }).click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Is this on protocol 2?");
});

test("an unreachable deployment shows an error, and hides no other", async ({ app, page, hosts, release1 }) => {
  let isDown = true;
  const host = await hosts.startRpcProxy((_, reply) => (isDown ? { status: 502, reply: null } : { reply }));
  await hosts.setEndpoints({ rpcs: [host] });
  const [currentSection, release1Section] = [getSection(page, CURRENT_NAME), getSection(page, RELEASE_1_NAME)];
  for (const openId of ["devnet", release1.deployment.id]) {
    await app.open(`/portfolio/${DEMO_1}?on=${openId}`);
    await expect(currentSection).toContainText(/This could not be loaded: .* HTTP 502/);
    await expect(currentSection).not.toContainText(/no open position|To claim/i);
    await expect(getDefinition(release1Section, "To claim")).toHaveText("327.00 RITUAL");
  }
  isDown = false;
  await currentSection.getByRole("button", { name: "Retry" }).click();
  await expect(getDefinition(currentSection, "To claim")).toContainText("0.00");
});

test("the four bundles are Consistent under their own CIDs", async ({ app, page }) => {
  await app.open("/verify");
  for (const [marketId, cid] of Object.entries(BUNDLE_CIDS)) {
    await page.getByLabel("Open a bundle").setInputFiles(`${FIXTURES}/bundle-${marketId}.json`);
    await expect(page.getByTitle(cid)).toBeVisible();
    await expect(new Audit(page).headline).toContainText(/Consistent\s*\d+ passed, 0 failed, 2 unknown. From a file./);
  }
});
