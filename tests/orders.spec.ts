import type { Address } from "viem";
import { type Chain, DAY, expect, FUNDER, HOUR, NO, type Trader, test, YES } from "./support";
import { formatAmount, getDefinition, MarketPage } from "./support/market";

interface Holding {
  net: bigint;
  shares: bigint[];
}

const getHolding = (chain: Chain, id: bigint, account: Address) =>
  chain.read<Holding>("market", "holding", id, account);

/** Returns a function that checks a trader's balance against the present one, excluding gas. */
async function trackBalance(chain: Chain, { wallet }: Trader): Promise<(change: number) => Promise<void>> {
  const initialBalance = await wallet.getBalanceExcludingGas();
  return async (change) =>
    expect((await wallet.getBalanceExcludingGas()) - initialBalance).toBe(chain.toBaseUnits(change));
}

for (const { ending, devnetOptions, dossierSubjects, payouts, balances } of [
  {
    ending: "a winning result",
    devnetOptions: { token: 6 },
    dossierSubjects: ["Pedri", "Lamine Yamal"],
    // The maker has 50 Yes, 100 Yes in an order and 30 of uncollected proceeds. The taker has 4 in an order.
    payouts: [180, 4],
    balances: [78, -80.4],
  },
  {
    ending: "a void",
    devnetOptions: {},
    dossierSubjects: ["Unknown A", "Unknown B"],
    payouts: [102, 84.4],
    balances: [0, 0],
  },
]) {
  test.describe(`through ${ending}`, () => {
    test.use({ devnetOptions });

    test("two accounts place, partly fill, cancel and collect, with exact balances", async ({
      createTrader,
      chain,
    }) => {
      test.slow();
      // With the pool closed, the two accounts trade only with each other.
      const poolClosesAt = (await chain.getTimestamp()) + HOUR;
      const id = await chain.createMarket({ dossierSubjects, poolClosesAt });
      await chain.skipTo(poolClosesAt);
      const traders = [await createTrader(`/market/${id}`), await createTrader(`/market/${id}`)];
      const [maker, taker] = traders.map(({ app }) => new MarketPage(app));
      const balanceChecks = await Promise.all(traders.map((trader) => trackBalance(chain, trader)));
      const [expectMakerBalance, expectTakerBalance] = balanceChecks;
      await expect(maker.book).toContainText("The pool closed on");

      await maker.placeOrder("Buy", "Yes", "0,51", "300");
      await expectMakerBalance(-153);
      await expect(maker.getLevels("Bids")).toHaveAccessibleName(/^Bid 0\.51 300\.00 .*, with your order$/);

      // A bid on Yes is an ask on No. 50 pays the fee of 1, and 100 shares at 0.49.
      await taker.buy("No", "50");
      await expectTakerBalance(-50);
      await expect(getDefinition(taker.position, "Shares of No")).toHaveText("100.00");
      await expect(getDefinition(taker.position, "Average entry")).toHaveText("0.50");
      await expect(maker.orders).toHaveText([/Buy Yes at 0\.51 200\.00 shares open 100\.00 filled/]);
      await maker.signWith("Collect");
      await expect(maker.orders).not.toContainText("filled");
      await expect(getDefinition(maker.position, "Average entry")).toHaveText("0.51");
      await expectMakerBalance(-153);

      await taker.getLevels("Asks").click();
      await expect(taker.getField("Limit price")).toHaveValue("0.49");
      await expect(taker.getField("Shares")).toHaveValue("200");
      await taker.getField("Shares").fill("100");
      await expect(getDefinition(taker.orderForm, "Fills now")).toHaveText("100.00 shares at 0.50");
      await taker.submitOrder();
      await expectTakerBalance(-100);

      await expect(maker.orders).toContainText(["100.00 filled"]);
      await maker.signWith("Cancel");
      await expect(maker.orders).toHaveCount(0);
      await expectMakerBalance(-102);
      const makerHolding = await getHolding(chain, id, traders[0].wallet.address);
      expect(makerHolding.shares).toEqual([0n, chain.toBaseUnits(200)]);

      // Both accounts leave an order open, and the maker leaves a fill uncollected.
      await maker.placeOrder("Sell", "Yes", "0.60", "150");
      await taker.sell("No", "50");
      await expectTakerBalance(-80.4);
      await taker.placeOrder("Buy", "No", "0.10", "40");
      await expectTakerBalance(-84.4);
      await expectMakerBalance(-102);

      await chain.judgeMarket(id);
      await chain.skipDisputeWindow(id);
      for (const [index, market] of [maker, taker].entries()) {
        await market.signWith(`Claim ${payouts[index].toFixed(2)} ${chain.deployment.collateral.symbol}`);
        await balanceChecks[index](balances[index]);
      }
    });
  });
}

test("a buy takes the best prices of pool and book, as the contract quotes them", async ({ app, wallet, chain }) => {
  const [id, market] = [await chain.createMarket(), new MarketPage(app)];
  await chain.placeBid(id, NO, 48, 100);
  await chain.placeBid(id, NO, 45, 100);
  await app.open(`/market/${id}`);
  await app.connect();
  const quote = await chain.read<{ shares: bigint }>("market", "quoteBuy", id, YES, false, chain.toBaseUnits(120));
  await market.fillOrder("Buy", "Yes", "120");
  await expect(getDefinition(market.orderForm, "If Yes")).toContainText(`receive ${formatAmount(quote.shares)} `);
  await expect(market.orderForm).toContainText("Profit is paid with the result.");
  await market.submitOrder();
  expect((await getHolding(chain, id, wallet.address)).shares).toEqual([0n, quote.shares]);
  const [orders] = await chain.read<[{ filledShares: bigint }[]]>("market", "getOrders", id, FUNDER);
  expect(orders.map(({ filledShares }) => filledShares)).toEqual([chain.toBaseUnits(100), 0n]);

  await expect(market.getLevels("Asks")).toHaveCount(5);
  await app.getButton("Show all levels").click();
  await expect(market.getLevels("Asks").last()).toHaveAccessibleName(/^Ask 0\.99/);
  await expect(market.getLevels("Bids").last()).toHaveAccessibleName(/^Bid 0\.01/);
});

test("an order that cannot be placed is refused with its cause before the wallet opens", async ({
  app,
  wallet,
  chain,
}) => {
  const [id, market] = [await chain.createMarket(), new MarketPage(app)];
  await app.open(`/market/${id}`);
  await app.connect();
  for (const [side, price, shares, field, cause] of [
    ["Buy", "0.405", "10", "Limit price", /in steps of 0\.01/],
    ["Buy", "1.00", "10", "Limit price", /0\.01 to 0\.99/],
    ["Buy", "0.40", "0.001", "Shares", /at least/],
    ["Buy", "0.40", "6000", "Shares", /needs up to 2400 from your wallet, which has 2000/],
    ["Sell", "0.60", "10", "Shares", /You hold 0\.00 of these shares/],
  ] as const) {
    await market.fillLimitOrder(side, "Yes", price, shares);
    await expect(market.getField(field)).toHaveAccessibleDescription(cause);
    await expect(market.orderForm.getByRole("button", { name: /^Change the/ })).toBeDisabled();
  }
  await market.fillLimitOrder("Buy", "Yes", "0.55", "10");
  await market.orderForm.getByRole("checkbox", { name: "Post only" }).check();
  await expect(market.getField("Limit price")).toHaveAccessibleDescription(/fill at once/);

  // The price moves through a post-only order during its review.
  await market.getField("Limit price").fill("49c");
  await market.openReview();
  await expect(app.reviewDialog).toContainText("The simulation passed");
  await chain.buy(id, NO, 200);
  await app.getButton("Confirm").click();
  await expect(app.reviewDialog.getByRole("alert")).toContainText("This post-only order would now fill at once");
  expect(await wallet.getReceipts()).toEqual([]);
});

test("an order expires, and the portfolio collects it and lists the trades", async ({ app, page, wallet, chain }) => {
  const [id, market] = [await chain.createMarket(), new MarketPage(app)];
  await app.open(`/market/${id}`);
  await app.connect();
  await market.buy("Yes", "10");
  const expectBalance = await trackBalance(chain, { app, wallet });
  await market.fillLimitOrder("Buy", "No", "0.25", "80");
  const [expiry] = await market.orderForm.getByRole("combobox", { name: "Expires" }).selectOption({ index: 2 });
  await market.submitOrder();
  await expectBalance(-20);
  await expect(market.orders).toContainText(["80.00 shares open until"]);

  await chain.skipTo(Number(expiry));
  await app.open("/portfolio?tab=orders");
  await expect(page.getByRole("region", { name: "To do" })).toContainText("Collect filled or expired orders");
  await expect(page.getByRole("region", { name: "Positions" })).toContainText("80.00 shares expired on");
  await market.signWith("Collect");
  await expectBalance(0);
  await expect(page.getByText("This address has no open order")).toBeVisible();
  await app.getButton("History").click();
  await expect(page.getByRole("list", { name: "Trade history" }).getByRole("listitem")).toContainText([
    /Bought 19\.50 Yes for 10\.00 RITUAL at 0\.512/,
  ]);
});

test("No on one of many outcomes is bought, offered and sold, and sets split and merge", async ({
  app,
  wallet,
  chain,
}) => {
  const outcomes = ["Utrecht", "Copenhagen", "Amsterdam", "Paris"];
  const [id, market] = [await chain.createMarket({ question: "Which city is best?", outcomes }), new MarketPage(app)];
  await app.open(`/market/${id}`);
  await app.connect();
  await app.getButton("Buy No on Paris").click();
  await market.getField("Amount").fill("30");
  await expect(getDefinition(market.orderForm, "If Paris")).toHaveText("0");
  await market.submitOrder();
  const [shares, ...others] = (await getHolding(chain, id, wallet.address)).shares;
  expect(others).toEqual([shares, shares, 0n]);
  await expect(getDefinition(market.position, "Shares of No on Paris")).toHaveText(formatAmount(shares));

  await market.placeOrder("Sell", "No on Paris", "0.90", "10");
  await expect(market.orders).toContainText(["Sell No on Paris at 0.90"]);
  await market.signWith("Cancel");
  await market.sell("No on Paris");
  expect((await getHolding(chain, id, wallet.address)).shares).toEqual([0n, 0n, 0n, 0n]);

  const expectBalance = await trackBalance(chain, { app, wallet });
  await market.openTab("Liquidity");
  await market.submitAmount("Amount to split", "25");
  await expectBalance(-25);
  await expect(getDefinition(market.position, "Complete sets")).toHaveText("25.00");
  await app.getButton("Merge").click();
  await app.page.getByRole("textbox", { name: "Sets to merge" }).fill("26");
  await expect(app.page.getByText("You hold 25.00 complete sets.")).toBeVisible();
  await market.submitAmount("Sets to merge", "25");
  await expectBalance(0);
});

test("credit is sold at a discount, and its buyer is paid with the result", async ({ createTrader, chain }) => {
  const id = await chain.createMarket();
  const traders = [await createTrader(`/market/${id}?tab=credit`), await createTrader(`/market/${id}?tab=credit`)];
  const [seller, buyer] = traders.map(({ app }) => new MarketPage(app));
  const [expectSellerBalance, expectBuyerBalance] = await Promise.all(traders.map((t) => trackBalance(chain, t)));
  await seller.buy("Yes", "100");
  await chain.buy(id, YES, 600);
  await expect(getDefinition(seller.position, "Price")).toHaveText(/^0\.7/);
  await seller.sell("Yes");
  await expectSellerBalance(0);

  await traders[0].app.page.getByRole("textbox", { name: "Price of 1 credit" }).fill("90%");
  await seller.submitAmount("Credit to offer", "20");
  const offers = traders[1].app.page.getByRole("region", { name: "Credit for sale" });
  await traders[1].app.open(`/market/${id}?tab=credit`);
  await offers
    .getByRole("listitem")
    .filter({ hasText: "20.00 RITUAL at 0.90" })
    .getByRole("button", { name: "Buy" })
    .click();
  await expect(offers).toContainText("You get nothing if the market is unresolvable");
  await buyer.submitAmount("Credit to buy", "15");
  await expectBuyerBalance(-13.5);
  await expectSellerBalance(13.5);

  await chain.judgeMarket(id);
  await chain.skipDisputeWindow(id);
  await buyer.signWith("Claim 15.00 RITUAL");
  await expectBuyerBalance(1.5);
});

test("after the pool closes, a buy fills as far as the book reaches", async ({ app, wallet, chain }) => {
  const now = await chain.getTimestamp();
  const id = await chain.createMarket({ resolutionTime: now + 2 * DAY, poolClosesAt: now + DAY });
  const market = new MarketPage(app);
  await chain.placeBid(id, NO, 49, 96.0784);
  await chain.skipTo(now + DAY);
  await app.open(`/market/${id}?tab=liquidity`);
  await app.connect();
  await expect(app.page.getByRole("region", { name: "Add liquidity" })).toBeHidden();
  await market.fillOrder("Buy", "No", "10");
  await expect(market.getField("Amount")).toHaveAccessibleDescription(/limit order/);
  await market.fillOrder("Buy", "Yes", "500");
  await expect(market.orderForm).toContainText("The order book can take only 50.00 RITUAL of this now.");
  await market.submitOrder();
  expect((await getHolding(chain, id, wallet.address)).shares).toEqual([0n, chain.toBaseUnits(96.0784)]);
});
