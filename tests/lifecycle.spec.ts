import type { Page } from "@playwright/test";
import { type App, type Chain, expect, NO, type Trader, test, YES } from "./support";
import { CreateForm } from "./support/create";
import type { Devnet } from "./support/devnet";
import { claimPayout, MarketPage } from "./support/market";

const getAuditHeadline = (app: App) => app.page.getByRole("region", { name: "Audit" });

async function createMarket({ app }: Trader, question: string, subjects: string[]): Promise<bigint> {
  const form = new CreateForm(app);
  await form.fill({ question, subjects, liquidity: "500" });
  return form.submit();
}

/** Closes the open market and starts its resolution, through the page's buttons. */
const startResolution = (app: App) => new MarketPage(app).skipAndSign("Start resolution");

const getBounty = (chain: Chain) => chain.read<bigint>("market", "BOUNTY");

test("a market is created, traded, judged and verified, and its winner is paid exactly", async ({
  createTrader,
  chain,
}) => {
  const creator = await createTrader("/create");
  expect(creator.app.page.url()).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/ipfs\/bafy\w+\/#/);
  const id = await createMarket(creator, "Is Pedri Barcelona's most valuable player?", ["Pedri", "Lamine Yamal"]);

  const [winner, loser] = [await createTrader(`/market/${id}`), await createTrader(`/market/${id}`)];
  const initialBalance = await winner.wallet.getBalanceExcludingGas();
  await new MarketPage(winner.app).buy("Yes", "100");
  await loser.app.open(`/market/${id}`);
  await new MarketPage(loser.app).buy("No", "40");

  // The first buy of an even pool, computed here: 500 + a - ceil(500² / (500 + a)), where a is 100 less the fee.
  const [pool, paid] = [chain.toBaseUnits(500), chain.toBaseUnits(100)];
  const reserveAfterBuy = pool + paid - (paid * BigInt((await chain.getTerms(id)).feeBps)) / 10_000n;
  const shares = reserveAfterBuy - (pool * pool + reserveAfterBuy - 1n) / reserveAfterBuy;

  await startResolution(creator.app);
  const { verdict } = new MarketPage(creator.app);
  await expect(verdict).toContainText("Proposed: Yes.", { timeout: 60_000 });
  await expect(verdict).toContainText("Simulated judge");
  await expect(getAuditHeadline(creator.app)).toContainText(/Verified.* 0 failed/);
  await creator.app.getButton("Skip to next deadline").click();
  await expect(creator.app.getButton(/^Claim /)).toBeVisible();

  await claimPayout(winner, id, shares);
  expect(await winner.wallet.getBalanceExcludingGas()).toBe(initialBalance - paid + shares);
  await expect(getAuditHeadline(winner.app)).toContainText("Verified");
  await loser.app.open(`/market/${id}`);
  await expect(loser.app.page.getByText("Your shares did not win")).toBeVisible();

  // The creator gets the rest: the pool, the fees, the bond, and the bounty for starting the resolution.
  const creatorPayout = await chain.read<bigint>("market", "claimable", id, creator.wallet.address);
  const paidIn = pool + pool / 10n + (await getBounty(chain)) + paid + chain.toBaseUnits(40);
  expect(paidIn - shares - creatorPayout).toBeGreaterThanOrEqual(0n);
  expect(paidIn - shares - creatorPayout).toBeLessThan(10n);
  await claimPayout(creator, id, creatorPayout);
});

test("a market that ends unresolvable refunds everyone exactly", async ({ createTrader, chain }) => {
  test.slow();
  const initialVaultBalance = await chain.getBalance(chain.getContractAddress("market"));
  const creator = await createTrader("/create");
  const id = await createMarket(creator, "Is chess a sport?", ["Chess"]);

  const [seller, holder] = [await createTrader(`/market/${id}`), await createTrader(`/market/${id}`)];
  const initialBalances = await Promise.all([seller, holder].map(({ wallet }) => wallet.getBalanceExcludingGas()));
  await new MarketPage(seller.app).buy("Yes", "100");
  await new MarketPage(seller.app).sell("Yes", "50");
  await holder.app.open(`/market/${id}`);
  await new MarketPage(holder.app).buy("No", "33.33");

  const market = new MarketPage(creator.app);
  await startResolution(creator.app);
  for (const round of [2, 3]) {
    await expect(market.nextStep).toContainText(`Round ${round} opens`, { timeout: 60_000 });
    await market.skipAndSign(`Start round ${round}`);
  }
  await expect(market.verdict).toContainText("Proposed: Unresolvable.", { timeout: 60_000 });
  await chain.skipDisputeWindow(id);

  for (const [index, trader] of [seller, holder].entries()) {
    await claimPayout(trader, id, initialBalances[index] - (await trader.wallet.getBalanceExcludingGas()));
    expect(await trader.wallet.getBalanceExcludingGas()).toBe(initialBalances[index]);
  }
  await claimPayout(creator, id, chain.toBaseUnits(500) + (await getBounty(chain)));
  await expect(getAuditHeadline(creator.app)).toContainText("Verified");
  expect(
    (await chain.getBalance(chain.getContractAddress("market"))) - initialVaultBalance,
    "only the burned bond stays",
  ).toBe(chain.toBaseUnits(50));
});

test("a demo account trades, resolves and claims without a wallet", async ({ app, chain }) => {
  const [id, market] = [await chain.createMarket(), new MarketPage(app)];
  await chain.buy(id, NO, 20);
  await app.open(`/market/${id}`);
  await app.connect("Demo 1");
  await market.buy("Yes", "25");
  await startResolution(app);
  await expect(market.verdict).toContainText("Proposed: Yes.", { timeout: 60_000 });
  await app.getButton("Skip to next deadline").click();
  await app.getButton(/^Claim /).click();
  await app.confirm();
  await expect(app.page.getByText("was paid to you")).toBeVisible();
});

/** Changes the last byte of `text` in every reply from `servers`, as plain text or hex, and counts the changes. */
async function changeOneByte(page: Page, devnet: Devnet, servers: readonly ("rpc" | "gateway")[], text: string) {
  const origins = servers.map((name) => devnet[name]);
  const changed = `${text.slice(0, -1)}${String.fromCharCode(text.charCodeAt(text.length - 1) ^ 1)}`;
  const toHex = (text: string) => Buffer.from(text).toString("hex");
  const changes = { count: 0 };
  await page.context().route(
    (url) => origins.includes(url.origin) && !url.href.startsWith(devnet.site),
    async (route) => {
      const response = await route.fetch();
      const upstream = (await response.body()).toString("latin1");
      const body = upstream.replaceAll(text, changed).replaceAll(toHex(text), toHex(changed));
      if (body !== upstream) changes.count++;
      await route.fulfill({ response, body: Buffer.from(body, "latin1") });
    },
  );
  return changes;
}

/** Records whether "Verified" is ever rendered, however briefly. Runs in the page. */
function watchForVerified(): void {
  new MutationObserver(() => {
    if (document.body?.textContent.includes("Verified")) Reflect.set(window, "hasShownVerified", true);
  }).observe(document, { subtree: true, childList: true, characterData: true });
}

test.describe("with one byte changed in transit", () => {
  test.afterEach(({ context }) => context.unrouteAll({ behavior: "ignoreErrors" }));

  for (const [label, text, servers] of [
    ["the framework, from the gateway", "judge.md", ["gateway"]],
    ["the framework, from the gateway and the chain", "judge.md", ["gateway", "rpc"]],
    ["the question", "Is Pedri", ["rpc"]],
    ["the dossier", "2,410", ["rpc"]],
  ] as const) {
    test(`${label}: the page never says verified`, async ({ app, chain, devnet }) => {
      const id = await chain.createMarket();
      await chain.buy(id, YES, 10);
      await chain.judgeMarket(id);
      const hasShownVerified = () => app.page.evaluate(() => Reflect.get(window, "hasShownVerified") ?? false);
      await app.page.addInitScript(watchForVerified);
      await app.open(`/market/${id}`);
      await expect.poll(hasShownVerified, "untouched, the market verifies").toBe(true);

      const changes = await changeOneByte(app.page, devnet, servers, text);
      for (const route of [`/market/${id}`, `/market/${id}/verify`]) {
        // The audit ignores a gateway that takes over 2 s, and then rightly verifies the chain's copy.
        const timeout = servers.join() === "gateway" ? 90_000 : 30_000;
        await expect(async () => {
          await app.open(route);
          await expect(app.page.getByText(/^(Check failed|Incomplete|Passed with a warning)$/).first()).toBeVisible();
        }).toPass({ timeout });
        expect(await hasShownVerified()).toBe(false);
      }
      expect(changes.count).toBeGreaterThan(0);
    });
  }
});
