import { readFileSync } from "node:fs";
import { expect, type Locator } from "@playwright/test";
import type { App } from "./app";
import type { Call, Wallet } from "./wallet";

export type Step = "Question" | "Framework" | "Sources" | "Odds" | "Review";

export interface NewMarket {
  question?: string;
  /** Defaults to No and Yes. */
  outcomes?: string[];
  framework?: string;
  subjects?: string[];
  liquidity?: string;
}

/** Page object for the form at `#/create`. */
export class CreateForm {
  readonly preview: Locator;
  /** Replaces the steps while the draft's transaction is pending. */
  readonly pending: Locator;

  constructor(private readonly app: App) {
    this.preview = app.page.getByRole("complementary", { name: "Preview" });
    this.pending = app.page.getByRole("region", { name: "Pending market" });
  }

  getField(label: string): Locator {
    return this.app.page
      .getByRole("main")
      .getByLabel(label, { exact: true })
      .and(this.app.page.locator("input, textarea, select"));
  }

  getStepButton(step: Step): Locator {
    return this.app.page.getByRole("navigation", { name: "Steps" }).getByRole("button", { name: step });
  }

  getStoredValues(kind: "sources" | "subjects"): Locator {
    return this.app.page.getByRole("list", { name: `Stored ${kind}` }).getByRole("listitem");
  }

  importFile(name: string, text: string): Promise<void> {
    const file = { name, mimeType: "application/json", buffer: Buffer.from(text) };
    return this.app.page.getByLabel("Import").setInputFiles(file);
  }

  async exportFile(): Promise<{ path: string; text: string }> {
    const [download] = await Promise.all([
      this.app.page.waitForEvent("download"),
      this.app.getButton("Export").click(),
    ]);
    const path = await download.path();
    return { path, text: readFileSync(path, "utf8") };
  }

  async continueTo(step: Step): Promise<void> {
    await this.app.getButton("Continue").click();
    await expect(this.getStepButton(step)).toHaveAttribute("aria-current", "step");
  }

  /** Selects a framework, and waits until it has been fetched and its defaults applied. */
  async selectFramework(framework: string): Promise<void> {
    await this.app.page.getByRole("group", { name: "Frameworks" }).getByText(framework, { exact: true }).click();
    await expect(this.app.page.getByRole("link", { name: "Read this framework in full" })).toBeVisible();
  }

  /** Fills each step up to the review. With the defaults, the simulated judge rules Yes. */
  async fill(market: NewMarket = {}): Promise<void> {
    await this.getField("Question").fill(market.question ?? "Is Pedri Barcelona's most valuable player?");
    if (market.outcomes) {
      await this.app.getButton("Several outcomes").click();
      await this.getField("Outcomes").fill(market.outcomes.join("\n"));
    }
    await this.continueTo("Framework");
    await this.selectFramework(market.framework ?? "Football statistics");
    await this.continueTo("Sources");
    await this.getField("Subjects").fill((market.subjects ?? market.outcomes ?? ["Pedri", "Lamine Yamal"]).join("\n"));
    await this.continueTo("Odds");
    if (market.liquidity) await this.getField("Liquidity").fill(market.liquidity);
    await this.continueTo("Review");
  }

  /** Fills and confirms a market with a wallet that returns a hash but sends nothing. Returns the requested call. */
  async submitWithoutBroadcast(wallet: Wallet, question: string): Promise<Call> {
    await this.app.open("/create");
    await this.app.connect();
    await this.fill({ question });
    wallet.queueHandler("eth_sendTransaction", () => `0x${"ab".repeat(32)}`);
    await this.app.getButton("Create market").click();
    await this.app.reviewDialog.getByRole("button", { name: "Confirm" }).click();
    await expect(this.app.transactionList).toContainText("Pending");
    return wallet.getRequestParams<[Call]>("eth_sendTransaction")[0][0];
  }

  /** Signs from the review, and returns the id of the market whose page then opens. */
  async submit(): Promise<bigint> {
    await this.app.getButton("Create market").click();
    await this.app.confirm();
    await expect(this.app.page.getByText("Your market is live")).toBeVisible();
    return BigInt(this.app.page.url().match(/#\/market\/(\d+)/)?.[1] ?? 0);
  }
}
