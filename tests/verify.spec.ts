import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { type Hex, keccak256, stringToHex } from "viem";
import { expect } from "./support";
import { Audit } from "./support/audit";
import { CONSTRUE_BIN } from "./support/devnet";
import { changeOneLetter, test } from "./support/hosts";
import { getDefinition, MarketPage } from "./support/market";

test.use({ devnetOptions: { demo: true } });

const [TRADING_ROUTE, FINAL_ROUTE] = ["/market/1", "/market/3"];
const [TRADING_QUESTION, FINAL_QUESTION] = ["most valuable player", "matter more to Manchester City"];

test("the audit runs automatically in a worker, and the command line gives the same report", async ({ app, page }) => {
  const audit = new Audit(page);
  await app.open();
  const card = page.getByRole("article").filter({ hasText: FINAL_QUESTION });
  await expect(card).toContainText("Verified");
  expect(page.workers()).toHaveLength(1);

  await app.open(`${FINAL_ROUTE}/verify`);
  await expect(audit.headline).toContainText(/Verified\s*\d+ passed, 0 failed, 1 unknown. Read from one node./);
  await page.getByText("Round 1, seat 1: judge").click();
  const prompt = await page.getByRole("group", { name: "Exact prompt" }).textContent();
  await expect(audit.getCheck("Prompt hash")).toContainText(keccak256(stringToHex(prompt ?? "")));

  const deploymentsUrl = new URL("deployments.json", page.url()).href;
  const output = await promisify(execFile)(CONSTRUE_BIN, ["verify", "3", "--json", "--deployments", deploymentsUrl]);
  const report: { bundleCid: string; checks: { status: string }[] } = JSON.parse(output.stdout);
  await expect(page.getByTitle(report.bundleCid)).toBeVisible();
  const summaries = page.getByRole("list", { name: "Checks" }).locator("summary");
  await expect(summaries).toHaveText(report.checks.map(({ status }) => new RegExp(`${status}$`, "i")));
});

test("a downloaded bundle opens offline, claims no chain, and detects tampering", async ({ app, page, context }) => {
  const audit = new Audit(page);
  await app.open(`${FINAL_ROUTE}/verify`);
  const [download] = await Promise.all([page.waitForEvent("download"), app.getButton("Download the bundle").click()]);
  await page.getByRole("link", { name: "Check a bundle" }).click();
  await context.setOffline(true);

  await page.getByLabel("Open a bundle").setInputFiles("package.json");
  await expect(page.getByText("this is not a bundle")).toBeVisible();
  await page.getByLabel("Open a bundle").setInputFiles(await download.path());
  await expect(audit.headline).toContainText(/Consistent\s*\d+ passed, 0 failed, 2 unknown. From a file./);

  const checksByButton = {
    "Edit the framework": "Framework",
    "Edit the question": "Request binding",
    "Edit the evidence": "Dossier",
    "Edit the answer": "Harness",
    "Pay another outcome": "Payout",
  };
  for (const [buttonName, check] of Object.entries(checksByButton)) {
    await app.getButton(buttonName).click();
    await expect(audit.getCheck(check, "Checks of the tampered copy")).toContainText("Failed");
  }
  await expect(page.getByText("Tampered local copy")).toBeVisible();
  await expect(audit.getCheck("Payout", "Checks of the tampered copy").locator("mark")).toHaveText(["Y", "N"]);
  await expect(audit.getCheck("Payout")).toContainText("Passed");
});

test("once the page for bundles is open, it needs neither the network nor a cache", async ({ app, page, context }) => {
  await context.route("**/later.*", (route) => route.continue());
  let fetchCount = 0;
  context.on("requestfinished", (request) => {
    if (request.url().includes("/later.")) fetchCount++;
  });
  await app.open();
  await page.getByRole("link", { name: "Check a bundle" }).click();
  await expect.poll(() => fetchCount, "by the page and by its worker").toBe(2);
  await context.route("**", (route) => route.abort());
  await page.getByLabel("Open a bundle").setInputFiles("public/recorded-market.json");
  await expect(new Audit(page).headline).toContainText("Consistent");
});

test("a gateway that changes one byte of the framework is named, and its copy unused", async ({ app, page, hosts }) => {
  const gateway = await hosts.startGateway((upstream) => ({ body: upstream.with(600, (upstream[600] ?? 0) ^ 1) }));
  await hosts.setEndpoints({ gateways: [gateway] });
  const { headline } = new Audit(page);
  // The audit ignores a gateway that takes over 2 s, as one on a busy machine can.
  await expect(async () => {
    await app.open(FINAL_ROUTE);
    await expect(headline).toContainText(`The gateway ${new URL(gateway.url).host} sent a changed framework`);
  }).toPass({ timeout: 90_000 });
  await expect(headline).toContainText(/Passed with a warning.*0 failed/);
  await expect(headline).not.toContainText(/verified/i);
});

test("a node that changes one byte of the dossier or the framework is caught", async ({ app, page, hosts }) => {
  await hosts.setEndpoints({ rpcs: [await hosts.startTamperingProxy("recoveries a match")] });
  await app.open(FINAL_ROUTE);
  await new Audit(page).expectFailed("Dossier", "Prompt hash");

  await hosts.setEndpoints({ rpcs: [await hosts.startTamperingProxy("contributes on the pitch")], gateways: [] });
  await app.open(FINAL_ROUTE);
  await new Audit(page).expectFailed("Framework");
});

test("a node that changes the question gets no signature", async ({ app, page, chain, hosts, wallet }) => {
  await hosts.setEndpoints({ rpcs: [await hosts.startTamperingProxy(TRADING_QUESTION)] });
  await app.open();
  const card = page.getByRole("article").filter({ hasText: /Is Pedri/ });
  await expect(card).toContainText("Check failed");
  await expect(page.getByTitle("Network and settings")).toContainText("Check failed");

  await app.open(`${TRADING_ROUTE}/dispute`);
  await expect(page.getByRole("alert")).toContainText("The question or the result shown here may be false");
  await app.open(`/portfolio/${(await chain.read<{ creator: Hex }>("market", "pool", 1n)).creator}`);
  await expect(page.getByRole("row", { name: /Is Pedri/ }).first()).toContainText("Check failed");

  await app.open(TRADING_ROUTE);
  await new Audit(page).expectFailed("Market terms");
  await app.connect();
  const market = new MarketPage(app);
  await market.fillOrder("Buy", "Yes", "1");
  await market.openReview();
  await expect(app.reviewDialog).toContainText('The check "Market terms" failed');
  await expect(app.reviewDialog.getByRole("button", { name: "Confirm" })).toBeHidden();
  expect(wallet.getRequestParams("eth_sendTransaction")).toEqual([]);
});

test("a node that tampers with the page's reads but not the audit's is detected", async ({ app, page, hosts }) => {
  let isTampering = true;
  const isAudit = (request: unknown) => JSON.stringify(request).includes("eth_getProof");
  await hosts.setEndpoints({
    rpcs: [await hosts.startTamperingProxy(FINAL_QUESTION, (request) => isTampering && !isAudit(request))],
  });
  await app.open(FINAL_ROUTE);
  const [heading, audit] = [page.getByRole("heading", { level: 1 }), new Audit(page)];
  await expect(heading).toContainText(changeOneLetter(FINAL_QUESTION));
  await audit.expectFailed("This page");

  isTampering = false;
  await expect(audit.headline).toContainText("Verified");
  await expect(heading).toContainText(FINAL_QUESTION);
});

test("a counterfeit contract is detected, and gets no signature", async ({ app, page, devnet, chain, wallet }) => {
  const { deployment } = devnet;
  const counterfeitAddress = "0x00000000000000000000000000000000000a11ce";
  const code = await chain.callRpc<Hex>("eth_getCode", deployment.contracts.lens, "latest");
  const body = JSON.stringify({
    jsonrpc: "2.0",
    id: 1,
    method: "anvil_setCode",
    params: [counterfeitAddress, `${code}00`],
  });
  await fetch(devnet.anvil, { method: "POST", headers: { "content-type": "application/json" }, body });
  await chain.fund(wallet.address);
  const json = [{ ...deployment, contracts: { ...deployment.contracts, lens: counterfeitAddress } }];
  await page.route("**/deployments.json", (route) => route.fulfill({ json }));

  await app.open(FINAL_ROUTE);
  await new Audit(page).expectFailed("Contract code");
  await app.connect();
  await page.getByRole("contentinfo").getByRole("link", { name: "Settings" }).click();
  await expect(getDefinition(page.getByRole("main"), "Code on chain")).toHaveText("Not this release's");
  await page.getByRole("textbox", { name: "Amount" }).fill("1");
  await app.getButton("Top up").click();
  await expect(app.reviewDialog).toContainText('The check "Contract code" failed');
  expect(wallet.getRequestParams("eth_sendTransaction")).toEqual([]);
});

test("a second host makes the state proven, and a wallet can contradict it", async ({ app, page, devnet, wallet }) => {
  const audit = new Audit(page);
  await app.open(`${FINAL_ROUTE}/verify`);
  await audit.getCheck("Second opinion").getByText("Unknown").click();
  await page.getByRole("link", { name: "Add a source" }).click();
  const hosts = page.getByRole("region", { name: "RPC hosts" });
  const addHost = async (url: string) => {
    await hosts.getByRole("textbox").fill(url);
    await hosts.getByRole("button", { name: "Add" }).click();
  };
  await addHost(devnet.rpc);
  await expect(hosts).toContainText("in the list already");
  await addHost(` ${devnet.rpc.replace("127.0.0.1", "localhost")}/ `);
  await expect(hosts.getByRole("listitem")).toHaveText([/127.0.0.1.*Working/, /localhost.*Working/]);

  await app.open(`${FINAL_ROUTE}/verify`);
  await expect(audit.headline).toContainText("0 failed, 0 unknown. Proven.");

  wallet.setHandler("eth_getBlockByNumber", (number) => ({ number, timestamp: "0x1", hash: keccak256("0x") }));
  wallet.setHandler("eth_getStorageAt", () => "0x1");
  await app.connect();
  await app.getButton("Check again").click();
  await audit.expectFailed("Second opinion");
  await expect(audit.getCheck("Second opinion")).toContainText("The verdict of market 3 at your wallet's node");
});

test("a host with the name of an earlier one is marked as a fallback", async ({ app, page, devnet, hosts }) => {
  await hosts.setEndpoints({ rpcs: [{ url: devnet.rpc }, await hosts.startRpcProxy((_, reply) => ({ reply }))] });
  await app.open("/settings");
  const rows = page.getByRole("region", { name: "RPC hosts" }).getByRole("listitem");
  await expect(rows).toHaveText([/^(?!.*Fallback).*Working/, /Working.*Fallback only\. It has the same host name/]);
  await expect(getDefinition(page.getByRole("main"), "Trust level")).toHaveText("Read from one node");
});

test("an audit that could not run is retried without a click", async ({ app, page, hosts }) => {
  let isFailing = true;
  const host = await hosts.startRpcProxy((request, reply) =>
    isFailing && /eth_getProof|eth_getCode/.test(JSON.stringify(request)) ? { status: 502, reply: "" } : { reply },
  );
  await hosts.setEndpoints({ rpcs: [host] });
  await app.open(FINAL_ROUTE);
  await expect(new Audit(page).headline).toContainText("Unchecked");
  isFailing = false;
  await expect(new Audit(page).headline).toContainText("Verified");
});

test("anyone can top up the oracle's float", async ({ app, page, chain, wallet }) => {
  await app.open("/settings");
  await app.connect();
  await page.getByRole("textbox", { name: "Amount" }).fill("2,5");
  await app.getButton("Top up").click();
  await app.confirm();
  const topUps = (await wallet.getReceipts()).flatMap((receipt) => chain.getEvents(receipt, "oracle", "ToppedUp"));
  expect(topUps).toEqual([{ from: wallet.address, amount: chain.toBaseUnits("2.5") }]);
});

test("with no deployment and no worker, a recorded market can still be checked", async ({ app, page }) => {
  await page.route("**/deployments.json", (route) => route.fulfill({ json: [] }));
  await page.addInitScript(() => Reflect.deleteProperty(window, "Worker"));
  await app.open("/settings");
  await page.getByRole("link", { name: "Check a recorded market" }).click();
  await expect(new Audit(page).headline).toContainText(/Consistent.*0 failed/);
  await expect(page.getByText("the judge is simulated")).toBeVisible();
});
