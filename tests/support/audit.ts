import { expect, type Locator, type Page } from "@playwright/test";

/** Page object for an audit's headline and, on the verify pages, its checks. */
export class Audit {
  readonly headline: Locator;

  constructor(private readonly page: Page) {
    this.headline = page.getByRole("region", { name: "Audit" });
  }

  getCheck(title: string, listName = "Checks"): Locator {
    const rows = this.page.getByRole("list", { name: listName, exact: true }).getByRole("listitem");
    return rows.filter({ has: this.page.locator("summary").getByText(title, { exact: true }) });
  }

  async expectFailed(...titles: string[]): Promise<void> {
    for (const title of titles) await expect(this.headline.getByRole("alert")).toContainText(title);
    await expect(this.headline).not.toContainText(/verified/i);
  }
}
