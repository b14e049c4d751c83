import { type Chain, expect, FUNDER, NO, type Trader, test, YES } from "./support";
import { Audit } from "./support/audit";
import { createEventMarket } from "./support/event-market";
import { claimPayout, formatAmount, getDefinition, MarketPage } from "./support/market";

const ROUND_TIMEOUT = { timeout: 60_000 };

/** The simulated judges split two to one on these terms, and four to one in the second round. */
const SPLIT_TERMS = {
  question: "Is Declan Rice more important than Virgil van Dijk?",
  dossierSubjects: ["Declan Rice", "Virgil van Dijk"],
};

async function getYesShares(chain: Chain, id: bigint, { wallet }: Trader): Promise<bigint> {
  return (await chain.read<{ shares: bigint[] }>("market", "holding", id, wallet.address)).shares[YES];
}

async function claimVerifiedPayout(chain: Chain, trader: Trader, id: bigint, amount: bigint): Promise<void> {
  await chain.skipDisputeWindow(id);
  await claimPayout(trader, id, amount);
  await expect(new Audit(trader.app.page).headline).toContainText(/Verified.* 0 failed/);
}

test("a split escalates to five judges, and both rounds' starters are paid", async ({ createTrader, chain }) => {
  test.slow();
  const id = await chain.createMarket(SPLIT_TERMS);
  await chain.buy(id, NO, 30);
  const [first, second] = [await createTrader(`/market/${id}`), await createTrader(`/market/${id}`)];
  const [firstPage, secondPage] = [new MarketPage(first.app), new MarketPage(second.app)];
  await firstPage.buy("Yes", "50");

  await chain.closeMarket(id);
  await expect(firstPage.nextStep).toContainText("Round 1 opens");
  await firstPage.skipAndSign("Start resolution");
  await expect(firstPage.nextStep).toContainText("Round 2 opens", ROUND_TIMEOUT);
  await expect(firstPage.verdict).toBeHidden();
  await expect(firstPage.getRound("Round 1")).toContainText(/1 for No, 2 for Yes\..*round 2 follows/);
  await expect(firstPage.getRound("Round 1").getByRole("listitem")).toHaveText([
    /^Yes Judge 1\d+% confident.*Simulated judge.*“.+”.*DeepSeek/,
    /^No Judge 2/,
    /^Yes Judge 3/,
  ]);

  await second.app.open(`/market/${id}`);
  await expect(secondPage.nextStep).toContainText("Round 2 opens");
  const bounty = await chain.read<bigint>("market", "BOUNTY");
  await secondPage.skipUntil("Start round 2");
  await expect(secondPage.nextStep).toContainText(`if it names the winner${formatAmount(bounty - bounty / 4n)} RITUAL`);
  await secondPage.skipAndSign("Start round 2");
  await expect(secondPage.verdict).toContainText("Proposed: Yes.", ROUND_TIMEOUT);
  await expect(secondPage.verdict.getByRole("heading", { level: 3 })).toHaveText(["Round 2", "Round 1"]);
  await expect(secondPage.getRound("Round 2")).toContainText("1 for No, 4 for Yes");
  await secondPage.getRound("Round 2").getByRole("group", { name: "Citations" }).getByRole("button").first().click();
  await expect(second.app.page.locator(".dossier :focus")).toContainText(
    /Dated \d{4}-\d\d-\d\d\s*Found by both researchers\s*Cited by \d of 5/,
  );

  await chain.skipDisputeWindow(id);
  // The second starter has no position, and nobody has finalized the market.
  const initialBalance = await second.wallet.getBalanceExcludingGas();
  await second.app.open("/portfolio");
  await secondPage.signWith(`Claim all: ${formatAmount(bounty - bounty / 4n)} RITUAL`);
  expect(await second.wallet.getBalanceExcludingGas()).toBe(initialBalance + bounty - bounty / 4n);
  await claimVerifiedPayout(chain, first, id, (await getYesShares(chain, id, first)) + bounty / 4n);
});

test("an outage pauses a round, and decides nothing", async ({ createTrader, chain }) => {
  const id = await chain.createMarket();
  const trader = await createTrader(`/market/${id}`);
  const market = new MarketPage(trader.app);
  await market.buy("Yes", "50");

  await chain.injectJobFault("agent", { error: "The search service is down" });
  for (const _ of [1, 2]) await chain.injectJobFault("llm", { error: "The model is overloaded" });
  await market.skipAndSign("Start resolution");
  const failures = trader.app.page.getByRole("list", { name: "Failed attempts" }).getByRole("listitem");
  await expect(market.nextStep).toContainText("Paused after a failed job", ROUND_TIMEOUT);
  await expect(failures).toHaveText([/^Round 1, researcher \d: the research failed.*search service is down/]);

  await market.skipAndSign("Retry the failed jobs");
  await expect(failures).toHaveCount(3, ROUND_TIMEOUT);
  await expect(market.nextStep).toContainText("Paused after a failed job", ROUND_TIMEOUT);
  await expect(market.getRound("Round 1").getByText("No answer")).toHaveCount(2);

  await market.skipAndSign("Retry the failed jobs");
  await expect(market.verdict).toContainText("Proposed: Yes.", ROUND_TIMEOUT);
  await expect(market.verdict.getByRole("heading", { level: 3 })).toHaveText(["Round 1"]);
  const bounty = await chain.read<bigint>("market", "BOUNTY");
  await claimVerifiedPayout(chain, trader, id, (await getYesShares(chain, id, trader)) + bounty);
});

test("an early ruling halts trading, and pays before the close", async ({ createTrader, chain }) => {
  const id = await createEventMarket(chain, "Skarn Bridge");
  const trader = await createTrader(`/market/${id}`);
  const { app } = trader;
  const market = new MarketPage(app);
  await market.buy("Yes", "50");

  await expect(app.page.getByText("Already decided? Ask for a ruling.")).toBeVisible();
  await app.getButton("Ask for a ruling").click();
  await expect(getDefinition(app.reviewDialog, "Bond")).toHaveText("10.00 RITUAL");
  await expect(getDefinition(app.reviewDialog, "If the judges do not agree")).toHaveText("Bond lost");
  await app.confirm();
  await expect(market.verdict).toContainText(/Proposed: Yes\..*trading is halted/, ROUND_TIMEOUT);
  await expect(market.getRound("Early round")).toContainText("3 for Yes");
  await expect(getDefinition(market.position, "Early bond")).toHaveText("10.00 RITUAL");
  await expect(market.orderForm).toBeHidden();
  // The bond is in the pool's rewards, but it goes back to its payer.
  const provider = await createTrader(`/market/${id}`);
  await provider.app.watchAddress(FUNDER);
  await expect(getDefinition(new MarketPage(provider.app).position, "If unresolvable")).toHaveText("1,000.00 RITUAL");
  await expect(chain.buy(id, YES, 1)).rejects.toThrow(/reverted/);

  const awards = chain.toBaseUnits(10) + (await chain.read<bigint>("market", "BOUNTY"));
  await claimVerifiedPayout(chain, trader, id, (await getYesShares(chain, id, trader)) + awards);
  expect(await chain.getTimestamp()).toBeLessThan((await chain.getTerms(id)).resolutionTime);
});

test("a request that comes too early loses its bond, and trading goes on", async ({ createTrader, chain }) => {
  const id = await createEventMarket(chain, "Tern Tunnel");
  const trader = await createTrader(`/market/${id}`);
  const { app } = trader;
  const market = new MarketPage(app);
  await chain.injectJobFault("agent", { error: "The search service is down" });
  await app.getButton("Ask for a ruling").click();
  await app.confirm();
  await expect(market.nextStep).toContainText("Paused after a failed job", ROUND_TIMEOUT);
  const provider = await createTrader(`/market/${id}?tab=liquidity`);
  const amountField = provider.app.page.getByRole("textbox", { name: "Amount to add" });
  await amountField.fill("500");
  await amountField.press("Enter");
  await expect(provider.app.page.getByText("An early round is running.")).toBeVisible();
  await provider.app.page.keyboard.press("Escape");

  await market.skipAndSign("Retry the failed jobs");
  const panel = app.page.getByRole("region", { name: "Early resolution" });
  await expect(panel).toContainText("Next request", ROUND_TIMEOUT);
  await expect(market.getRound("Early round")).toContainText(/3 undecided.*Too early/);
  await market.buy("No", "10");

  // The bond belongs to the liquidity that was there when it was lost.
  await amountField.press("Enter");
  await provider.app.confirm();
  const { position } = new MarketPage(provider.app);
  await expect(getDefinition(position, "If unresolvable")).toHaveText("500.00 RITUAL");
  await provider.app.watchAddress(FUNDER);
  await expect(getDefinition(position, "Part of lost bonds")).toHaveText(/^(10\.00|9\.99) RITUAL$/);

  await chain.judgeMarket(id);
  await expect(market.verdict).toContainText("Proposed: No.");
  const { shares } = await chain.read<{ shares: bigint[] }>("market", "holding", id, trader.wallet.address);
  await claimVerifiedPayout(chain, trader, id, shares[NO]);
});

test.describe("with Ritual's model delisted", () => {
  test.afterEach(({ chain }) => chain.callRpc("construe_configureRitual", {}));

  test("buys wait for a substitute, whose answers carry its name", async ({ createTrader, chain }) => {
    const id = await chain.createMarket();
    const { app } = await createTrader(`/market/${id}`);
    const market = new MarketPage(app);
    await market.buy("Yes", "20");
    await chain.callRpc("construe_configureRitual", { modelListed: false });
    await expect(app.getButton("Buying is paused")).toBeDisabled();
    await market.sell("Yes", "5");

    await chain.callRpc("construe_configureRitual", { modelListed: false, substituteListed: true });
    await expect(app.page.getByText("Buying is paused")).toHaveCount(0);
    await market.buy("Yes", "5");
    await chain.judgeMarket(id);
    await expect(market.verdict.getByText("emulated/substitute")).toHaveCount(3);
    await expect(new Audit(app.page).headline).toContainText(/Passed with a warning.*substitute answered in its place/);
  });
});
