import type { Address } from "viem";
import { type Chain, DAY, expect, FUNDER, NO, test, YES } from "./support";
import { formatAmount, getDefinition, MarketPage } from "./support/market";

interface Holding {
  net: bigint;
  shares: bigint[];
  liquidity: bigint;
}

const getHolding = (chain: Chain, id: bigint, account: Address) =>
  chain.read<Holding>("market", "holding", id, account);

test("a buy pays what the order form shows, and Sell all holds the profit as credit", async ({
  app,
  wallet,
  chain,
}) => {
  const [id, market] = [await chain.createMarket(), new MarketPage(app)];
  await app.open(`/market/${id}`);
  await market.fillOrder("Buy", "Yes", " 100,00");
  await expect(getDefinition(market.orderForm, "Pay")).toHaveText("100.00 RITUAL");
  await expect(getDefinition(market.orderForm, "If Yes")).toHaveText("receive 187.25 (profit 87.25)");
  await expect(getDefinition(market.orderForm, "If No")).toHaveText("0");
  await expect(getDefinition(market.orderForm, "If unresolvable")).toHaveText("your 100.00 back");

  await app.getButton("Connect to trade").click();
  await app.getButton("Test Wallet").click();
  const initialBalance = await wallet.getBalanceExcludingGas();
  await market.openReview();
  await expect(getDefinition(app.reviewDialog, "Minimum received")).toHaveText("185.38 shares");
  await app.confirm();
  await expect(getDefinition(market.position, "Shares of Yes")).toHaveText("187.25");
  expect((await getHolding(chain, id, wallet.address)).shares).toEqual([0n, 187253187613843351548n]);
  expect(await wallet.getBalanceExcludingGas()).toBe(initialBalance - chain.toBaseUnits(100));

  await chain.buy(id, YES, 400);
  await market.fillOrder("Sell", "Yes");
  await expect(market.orderForm).toContainText(
    /100\.00 RITUAL goes to your wallet now\. [\d.]+ RITUAL stays as credit/,
  );
  const credit = await getDefinition(market.orderForm, "Stays as credit").innerText();
  await market.openReview();
  await app.confirm();
  const holdingAfterSale = await getHolding(chain, id, wallet.address);
  expect(holdingAfterSale.shares).toEqual([0n, 0n]);
  expect(`${formatAmount(-holdingAfterSale.net)} RITUAL`).toBe(credit);
  expect(await wallet.getBalanceExcludingGas()).toBe(initialBalance);

  await market.fillOrder("Buy", "No", "10");
  await expect(getDefinition(market.orderForm, "From your credit")).toHaveText("10.00 RITUAL");
  await market.openReview();
  await app.confirm();
  expect(await wallet.getBalanceExcludingGas()).toBe(initialBalance);
  await market.openTab("Activity");
  await expect(app.page.getByRole("list", { name: "Activity" }).getByRole("listitem")).toContainText([
    /^You bought [\d.]+ No for 10\.00/,
    /^You sold 187\.25 Yes/,
    /bought [\d.]+ Yes for 400\.00/,
    /^You bought 187\.25 Yes for 100\.00/,
  ]);
});

test("the order form names each error, and a worse price must be accepted again", async ({ app, wallet, chain }) => {
  const [id, market] = [await chain.createMarket(), new MarketPage(app)];
  await app.open(`/market/${id}`);
  await app.connect();
  const amount = market.orderForm.getByRole("textbox", { name: "Amount" });
  await market.fillOrder("Buy", "Yes", "1,500");
  await expect(amount).toHaveAccessibleDescription(/could mean two amounts/);
  await amount.fill("1e3");
  await expect(amount).toHaveAccessibleDescription(/'e' is not a digit/);
  await amount.fill("5000");
  await expect(amount).toHaveAccessibleDescription("You have 2,000.00 RITUAL to spend.");
  await expect(app.getButton("Change the amount")).toBeDisabled();

  await amount.fill("150");
  await expect(market.orderForm).toContainText("6% worse");
  await expect(app.getButton("Review buy")).toBeEnabled();
  await amount.fill("300");
  await market.orderForm.getByRole("checkbox").check();
  await expect(app.getButton("Review buy")).toBeEnabled();
  await amount.fill("400");
  await expect(app.getButton("Accept the price first")).toBeDisabled();

  await app.getButton("Max").click();
  await market.openReview();
  await app.confirm();
  expect(await chain.getBalance(wallet.address)).toBeGreaterThan(0n);
  expect((await getHolding(chain, id, wallet.address)).net).toBeGreaterThan(chain.toBaseUnits(1_999));
});

test("consent to a price does not carry over to another outcome or side", async ({ app, wallet: _, chain }) => {
  const [id, market] = [await chain.createMarket(), new MarketPage(app)];
  await app.open(`/market/${id}`);
  await app.connect();
  const consent = market.orderForm.getByRole("checkbox");
  await market.buy("Yes", "500");
  await chain.buy(id, NO, 1_000);
  await expect(market.orderForm.or(app.page.locator(".trade-bar"))).toContainText("Yes 27%");

  // Each later order has a lower price impact than the one that was accepted.
  await market.fillOrder("Buy", "Yes", "1400");
  await consent.check();
  await expect(app.getButton("Review buy")).toBeEnabled();
  await market.orderForm.getByRole("group", { name: "Outcome" }).getByRole("button", { name: "No" }).click();
  await expect(consent).not.toBeChecked();
  await expect(app.getButton("Accept the price first")).toBeDisabled();

  await market.fillOrder("Buy", "Yes", "1400");
  await consent.check();
  await market.fillOrder("Sell", "Yes");
  await expect(consent).not.toBeChecked();
  await expect(app.getButton("Accept the price first")).toBeDisabled();
});

test("a price that moves during the review is refused before the wallet is asked", async ({ app, wallet, chain }) => {
  const [id, market] = [await chain.createMarket(), new MarketPage(app)];
  await app.open(`/market/${id}`);
  await app.connect();
  await market.fillOrder("Buy", "Yes", "50");
  await market.openReview();
  await expect(app.reviewDialog).toContainText("The simulation passed");
  await chain.buy(id, YES, 200);
  await app.getButton("Confirm").click();
  await expect(app.reviewDialog.getByRole("alert")).toContainText("The price passed your limit");
  expect(await wallet.getReceipts()).toEqual([]);
});

test("one of 32 outcomes can be bought and sold to the last share", async ({ app, wallet, chain }) => {
  const outcomes = Array.from({ length: 32 }, (_, index) => `Team ${index + 1}`);
  const [id, market] = [await chain.createMarket({ question: "Which team is best?", outcomes }), new MarketPage(app)];
  await app.open(`/market/${id}`);
  await app.connect();
  await expect(app.page.getByRole("list", { name: "Outcomes" }).getByRole("listitem")).toHaveCount(32);
  await market.fillOrder("Buy", "Team 32", "20");
  await expect(getDefinition(market.orderForm, "If any other outcome")).toHaveText("0");
  const quotedText = await getDefinition(market.orderForm, "If Team 32").innerText();
  await market.openReview();
  await app.confirm();
  expect(quotedText).toContain(`receive ${formatAmount((await getHolding(chain, id, wallet.address)).shares[31])} `);

  await market.sell("Team 32");
  expect((await getHolding(chain, id, wallet.address)).shares).toEqual(outcomes.map(() => 0n));
});

test("liquidity is locked for a day, and can then be removed", async ({ app, wallet, chain }) => {
  const id = await chain.createMarket({ resolutionTime: (await chain.getTimestamp()) + 5 * DAY });
  await chain.buy(id, NO, 100);
  await app.open(`/market/${id}?tab=liquidity`);
  await app.connect();
  const amount = app.page.getByRole("textbox", { name: "Amount to add" });
  await amount.fill("200");
  await amount.press("Enter");
  await expect(app.reviewDialog).toContainText("You can lose nearly all of this, and fees may not cover it.");
  await app.confirm();
  const liquiditySection = app.page.getByRole("region", { name: "Your liquidity" });
  await expect(liquiditySection).toContainText("Locked until");
  await amount.fill("1");
  await expect(getDefinition(app.page.getByRole("main"), "Also locked until then")).toHaveText(
    /current liquidity, worth 1\d\d/,
  );
  await chain.buy(id, YES, 50);

  await chain.skipTo((await chain.getTimestamp()) + DAY + 60);
  await app.getButton("Remove liquidity").click();
  const [initialBalance, quotedText] = [
    await wallet.getBalanceExcludingGas(),
    await getDefinition(app.reviewDialog, "To your wallet now").innerText(),
  ];
  await app.confirm();
  await expect(getDefinition(liquiditySection, "Pool share")).toHaveText("0%");
  await expect(getDefinition(liquiditySection, /^Fees earned/)).toHaveText(/^0\.1\d+ RITUAL/);
  expect((await getHolding(chain, id, wallet.address)).liquidity).toBe(0n);
  expect(`${formatAmount((await wallet.getBalanceExcludingGas()) - initialBalance)} RITUAL`).toBe(quotedText);
});

test("Sell opens on what is held, shortcuts show no more digits than the page, and Back closes a review", async ({
  app,
  page,
  wallet,
  chain,
}) => {
  const [id, market] = [await chain.createMarket(), new MarketPage(app)];
  await app.open("/");
  await app.connect();
  await page.evaluate((id) => location.assign(`#/market/${id}`), id);
  await market.buy("No", "100");

  await market.fillOrder("Buy", "Yes", "1");
  await app.getButton("Max").click();
  await expect(market.getField("Amount")).toHaveValue(/^1899\.\d\d$/);
  const maxAmount = await market.getField("Amount").inputValue();
  await expect(getDefinition(market.orderForm, "Pay")).toHaveText(`1,${maxAmount.slice(1)} RITUAL`);

  if (test.info().project.use.isMobile) await page.keyboard.press("Escape");
  await app.getButton("Sell").click();
  await expect(market.orderForm.getByRole("button", { name: /^No/, pressed: true })).toBeVisible();
  await app.getButton("Sell all").click();
  await expect(market.getField("Shares")).toHaveValue("187.25");
  await market.submitOrder();
  expect((await getHolding(chain, id, wallet.address)).shares).toEqual([0n, 0n]);

  await market.fillOrder("Buy", "Yes", "1");
  await market.openReview();
  await expect(app.reviewDialog).toBeVisible();
  await page.goBack();
  await expect(page.getByRole("dialog")).toHaveCount(0);
});

test("a settled position says why it pays nothing, and a creator is told of the lost bond", async ({
  app,
  chain,
  devnet,
}) => {
  const { name, address } = devnet.deployment.devnet.accounts[1];
  const [decided, voided] = [
    await chain.createMarket(),
    await chain.createMarket({ dossierSubjects: ["Unknown A", "Unknown B"] }),
  ];
  for (const id of [decided, voided]) {
    await chain.buy(id, YES, 100, address);
    if (id === voided) await chain.buy(id, YES, 600);
    const { shares } = await getHolding(chain, id, address);
    await chain.write("market", "sell", [id, YES, shares[YES], 0n, 2n ** 32n], 0n, address);
  }
  for (const id of [decided, voided]) await chain.judgeMarket(id);
  await chain.skipDisputeWindow(voided);

  await app.open(`/market/${decided}`);
  await app.connect(name);
  await expect(app.page.getByText("You held no shares at the close")).toBeVisible();
  await app.open(`/market/${voided}`);
  await expect(app.page.getByText("You took out all that you put in")).toBeVisible();
  await expect(getDefinition(new MarketPage(app).position, "Credit")).toBeHidden();

  await app.watchAddress(FUNDER);
  await expect(new MarketPage(app).verdict).toContainText("already withdrawn. The creator's bond is not returned.");
  await expect(app.page.getByText("Your creator's bond of 100.00 RITUAL is not returned.")).toBeVisible();
});

test.describe("with a six-decimal token", () => {
  test.use({ devnetOptions: { token: 6 } });

  test("a demo account approves exactly what it spends", async ({ app, chain, devnet }) => {
    const [id, market] = [await chain.createMarket(), new MarketPage(app)];
    const { name, address } = devnet.deployment.devnet.accounts[0];
    await chain.write("token", "approve", [chain.getContractAddress("market"), 0n], 0n, address);
    const initialBalance = await chain.getBalance(address);
    await app.open(`/market/${id}`);
    await app.connect(name);
    await market.fillOrder("Buy", "No", "0.0000001");
    await expect(market.orderForm).toContainText("Use at most 6 decimal places.");
    await market.buy("No", "12.345678");
    expect(await chain.getBalance(address)).toBe(initialBalance - 12_345_678n);
    expect(await chain.read("token", "allowance", address, chain.getContractAddress("market"))).toBe(0n);
  });
});
