import { expect, type Locator } from "@playwright/test";
import type { App, Trader } from "./app";

/** Returns the value for the term `label` in a definition list under `container`. */
export function getDefinition(container: Locator, label: string | RegExp): Locator {
  const term = container
    .page()
    .getByRole("term")
    .filter({ has: container.page().getByText(label, { exact: true }) });
  return container.locator("dl > div").filter({ has: term }).getByRole("definition");
}

/** Formats `units` as the site does: rounded down to two decimal places. */
export function formatAmount(units: bigint, decimals = 18): string {
  const cents = (units * 100n) / 10n ** BigInt(decimals);
  return `${(cents / 100n).toLocaleString("en-GB")}.${`${cents % 100n}`.padStart(2, "0")}`;
}

/** Claims on the market's page, and checks that the button and the wallet both show exactly `amount`. */
export async function claimPayout({ app, wallet }: Trader, id: bigint, amount: bigint): Promise<void> {
  const initialBalance = await wallet.getBalanceExcludingGas();
  await app.open(`/market/${id}`);
  await app.getButton(`Claim ${formatAmount(amount)} RITUAL`).click();
  await app.confirm();
  await expect(app.page.getByText(`${formatAmount(amount)} RITUAL was paid to you`)).toBeVisible();
  expect(await wallet.getBalanceExcludingGas()).toBe(initialBalance + amount);
}

/** Page object for a market's page, at desktop or phone width. */
export class MarketPage {
  /** A card at desktop width, a bottom sheet at phone width. */
  readonly orderForm: Locator;
  readonly position: Locator;
  readonly verdict: Locator;
  readonly book: Locator;
  /** The rows of the account's limit orders. */
  readonly orders: Locator;
  readonly nextStep: Locator;

  constructor(private readonly app: App) {
    this.orderForm = app.page.locator('[aria-label="Trade"]');
    this.position = app.page.getByRole("region", { name: "Your position" });
    this.verdict = app.page.getByRole("region", { name: "Verdict" });
    this.book = app.page.getByRole("region", { name: "Order book" });
    this.orders = app.page.getByRole("region", { name: "Your orders" }).getByRole("listitem");
    this.nextStep = app.page.getByRole("region", { name: "Next step" });
  }

  /** `name` is "Round 1" or "Early round". */
  getRound(name: string): Locator {
    return this.app.page.getByRole("region", { name, exact: true });
  }

  /** Presses "Skip to next deadline" until the button `name` appears. */
  async skipUntil(name: string | RegExp): Promise<void> {
    const [button, skipButton] = [this.app.getButton(name), this.app.getButton("Skip to next deadline")];
    const status = this.app.page.getByText(/Skipped to /);
    for (let skipCount = 0; skipCount < 4 && !(await button.isVisible()); skipCount += 1) {
      const [previous] = await status.allTextContents();
      await skipButton.click();
      await expect(status).not.toHaveText(previous ?? "");
    }
  }

  async skipAndSign(name: string | RegExp): Promise<void> {
    await this.skipUntil(name);
    await this.app.getButton(name).click();
    await this.app.confirm();
  }

  getField(name: "Amount" | "Shares" | "Limit price"): Locator {
    return this.orderForm.getByRole("textbox", { name });
  }

  getLevels(side: "Bids" | "Asks"): Locator {
    return this.book.getByRole("group", { name: side }).getByRole("button");
  }

  /** Fills in a market order. `asset` is an outcome's label, or `No on LABEL`. */
  async fillOrder(side: "Buy" | "Sell", asset: string, amount?: string): Promise<void> {
    await this.selectOrder("Market", side, asset);
    if (amount === undefined) await this.orderForm.getByRole("button", { name: "Sell all" }).click();
    else await this.getField(side === "Buy" ? "Amount" : "Shares").fill(amount);
  }

  async fillLimitOrder(side: "Buy" | "Sell", asset: string, price: string, shares: string): Promise<void> {
    await this.selectOrder("Limit", side, asset);
    await this.getField("Limit price").fill(price);
    await this.getField("Shares").fill(shares);
  }

  /** Opens the order form first on a phone. Protocol 1 has no order types, and no No on one outcome of many. */
  private async selectOrder(type: "Market" | "Limit", side: "Buy" | "Sell", asset: string): Promise<void> {
    const getChoice = (group: string, name: string) =>
      this.orderForm.getByRole("group", { name: group }).getByRole("button", { name });
    const openButton = this.app.page.locator(".trade-bar button").first();
    await expect(this.orderForm.or(openButton).first()).toBeVisible();
    if (!(await this.orderForm.isVisible())) await openButton.click();
    await getChoice("Side", side).click();
    const hasOrderTypes = await getChoice("Order type", type).isVisible();
    if (hasOrderTypes) await getChoice("Order type", type).click();
    const outcomeSelect = this.orderForm.getByRole("combobox", { name: "Outcome" });
    if (!(await outcomeSelect.isVisible())) return getChoice("Outcome", asset).click();
    await outcomeSelect.selectOption({ label: asset.replace(/^No on /, "") });
    if (hasOrderTypes) await getChoice("Yes or No", asset.startsWith("No on ") ? "No" : "Yes").click();
  }

  /** Opens the order's review, first accepting its price impact if the form requires that. */
  async openReview(): Promise<void> {
    const submitButton = this.orderForm.getByRole("button", { name: /^(Review|Accept the price)/ });
    if ((await submitButton.textContent())?.startsWith("Accept"))
      await this.orderForm.getByRole("checkbox", { name: "I accept" }).check();
    await this.orderForm.getByRole("button", { name: /^Review/ }).click();
  }

  async submitOrder(): Promise<void> {
    await this.openReview();
    await this.app.confirm();
  }

  async placeOrder(side: "Buy" | "Sell", asset: string, price: string, shares: string): Promise<void> {
    await this.fillLimitOrder(side, asset, price, shares);
    await this.submitOrder();
  }

  /** Clicks the button `name`, and confirms the review that it opens. */
  async signWith(name: string): Promise<void> {
    await this.app.getButton(name).click();
    await this.app.confirm();
  }

  /** Types `amount` into the field `name`, presses Enter and confirms the review. */
  async submitAmount(name: string, amount: string): Promise<void> {
    const field = this.app.page.getByRole("textbox", { name });
    await field.fill(amount);
    await field.press("Enter");
    await this.app.confirm();
  }

  async buy(outcome: string, amount: string): Promise<void> {
    await this.fillOrder("Buy", outcome, amount);
    await this.submitOrder();
  }

  /** Sells `shares` of `outcome`, or all of them if `shares` is omitted. */
  async sell(outcome: string, shares?: string): Promise<void> {
    await this.fillOrder("Sell", outcome, shares);
    await this.submitOrder();
  }

  async openTab(name: "Terms" | "Evidence" | "Holders" | "Activity" | "Liquidity" | "Credit"): Promise<void> {
    await this.app.page.getByRole("group", { name: "Details" }).getByRole("button", { name }).click();
  }
}
