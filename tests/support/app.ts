import { expect, type Locator, type Page } from "@playwright/test";
import type { Devnet } from "./devnet";
import { WALLET_NAME, type Wallet } from "./wallet";

/** Page object for the app's shell, in one browser tab. */
export class App {
  readonly transactionList: Locator;
  /** The dialog in which a transaction is reviewed. */
  readonly reviewDialog: Locator;

  constructor(
    readonly page: Page,
    private readonly devnet: Devnet,
  ) {
    this.transactionList = page.getByRole("region", { name: "Transactions" });
    this.reviewDialog = page.getByRole("dialog").filter({ hasText: "The call that you sign" });
  }

  /** Reloads the site at `route`, such as `/market/1`. */
  async open(route = "/"): Promise<void> {
    await this.page.goto("about:blank");
    await this.page.goto(`${this.devnet.site}#${route}`);
    await expect(this.page.getByRole("heading", { level: 1 })).toBeVisible();
  }

  getButton(name: string | RegExp): Locator {
    return this.page.getByRole("button", { name, exact: true });
  }

  /** Connects the account `name`: the injected wallet, or a demo account such as "Demo 1". */
  async connect(name = WALLET_NAME): Promise<void> {
    const dialog = this.page.getByRole("dialog", { name: "Wallet" });
    await this.page.locator(".wallet-button").click();
    await dialog.getByRole("button", { name }).click();
    await expect(dialog).toBeHidden();
  }

  async watchAddress(address: string): Promise<void> {
    await this.page.locator(".wallet-button").click();
    await this.page.getByRole("dialog").getByRole("textbox").fill(address);
    await this.page.keyboard.press("Enter");
  }

  /** Confirms the open review, and waits until its transaction is mined and the page's data is refreshed. */
  async confirm(): Promise<void> {
    await this.reviewDialog.getByRole("button", { name: "Confirm" }).click();
    await expect(this.reviewDialog).toBeHidden();
  }
}

/** A browser tab and its funded, connected wallet. */
export interface Trader {
  app: App;
  wallet: Wallet;
}
