import { AxeBuilder } from "@axe-core/playwright";
import type { Page } from "@playwright/test";
import { expect, test } from "./support";
import { MarketPage } from "./support/market";

test.use({ devnetOptions: { demo: true } });

const AXE_TAGS = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"];

/** Every page, and the market page in each of its forms. */
const ROUTES = [
  "/",
  "/market/2",
  "/market/12?tab=liquidity",
  "/market/8?tab=evidence",
  "/market/4?tab=activity",
  "/market/1?tab=credit",
  "/market/9",
  "/market/5?tab=holders",
  "/embed/12",
  "/market/8/verify",
  "/portfolio",
  "/portfolio?tab=history",
  "/market/16?tab=evidence",
  "/market/17",
  "/market/18",
  "/market/8/dispute",
  "/market/15/dispute",
  "/court",
  "/case/1",
  "/court?tab=new",
  "/case/2",
  "/create",
  "/frameworks",
  "/studio",
  "/verify",
  "/settings",
  "/notifications",
  "/?watchlist=1",
  "/about",
  "/nowhere",
];

const DISPLAY_OPTIONS = (["light", "dark"] as const).flatMap((colorScheme) => [
  { colorScheme, viewport: { width: 1280, height: 900 } },
  { colorScheme, viewport: { width: 320, height: 640 } },
]);

async function expectAccessible(page: Page, label: string): Promise<void> {
  await expect(page.locator(".skeleton")).toHaveCount(0);
  // axe reports a control that has scrolled partly under the header as too small.
  await page.evaluate(() => scrollTo(0, 0));
  const { violations } = await new AxeBuilder({ page }).withTags(AXE_TAGS).setLegacyMode().analyze();
  const messages = violations.flatMap(({ id, nodes }) => nodes.map(({ target }) => `${id}: ${target}`));
  expect.soft(messages, `axe on ${label}`).toEqual([]);
  const overflow = await page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
  expect.soft(overflow, `horizontal overflow on ${label}`).toBeLessThanOrEqual(0);
}

for (const display of DISPLAY_OPTIONS) {
  test.describe(`${display.colorScheme} theme at ${display.viewport.width} px`, () => {
    test.use(display);

    // `make test` covers each theme and each width once, and `make soak` the other two combinations.
    const tag = (display.colorScheme === "light") === display.viewport.width > 320 ? [] : ["@soak"];

    test("every page takes focus, passes axe and fits the width", { tag }, async ({ app, page, chain }) => {
      test.slow();
      await app.open("/portfolio");
      await expectAccessible(page, "the portfolio with no account");
      await app.connect("Demo 1");
      for (const route of [...ROUTES, `/framework/${(await chain.getTerms(1n)).frameworkId}`]) {
        await page.evaluate((route) => location.assign(`#${route}`), route);
        await expect(page.getByRole("heading", { level: 1 })).toBeFocused();
        expect.soft(await page.evaluate(() => scrollY), `${route} opens at its top`).toBe(0);
        await expectAccessible(page, route);
      }
    });

    test("a pasted question and Try the judge pass axe and fit the width", async ({ app, page }) => {
      await app.open("/create");
      await app.getButton("Paste a question").click();
      const text = "Will the best bridge open?\nYes if it opens by June 30, says https://roads.example/skarn.";
      await page.getByLabel("Question and rules").fill(text);
      await expectAccessible(page, "the paste dialog");
      await app.getButton("Fill in the form").click();
      await page.getByRole("navigation", { name: "Steps" }).getByRole("button", { name: "Sources" }).click();
      await app.getButton(/^Close on/).click();
      await expectAccessible(page, "the offered links and dates");
      await app.getButton("Try the judge").click();
      await page.getByRole("textbox", { name: "Evidence 1" }).fill("Has not happened");
      await app.getButton("Ask three judges").click();
      await expect(page.getByRole("region", { name: "Preview result" })).toBeFocused();
      await app.getButton("Your own model").click();
      await expectAccessible(page, "a preview's ruling");
    });

    test("the dialogs, the order form and the transaction list pass axe and fit the width", async ({ app, page }) => {
      const market = new MarketPage(app);
      await app.open("/market/1");
      await app.getButton("Connect").click();
      await expectAccessible(page, "the wallet dialog");
      await page.keyboard.press("Escape");
      await expect(app.getButton("Connect")).toBeFocused();

      await app.getButton("Share").click();
      await expectAccessible(page, "the share dialog");
      await page.keyboard.press("Escape");

      await app.connect("Demo 2");
      await market.fillOrder("Buy", "No", "1,000");
      await expectAccessible(page, "the order form with an error");
      await market.fillOrder("Buy", "No", "900");
      await market.openReview();
      await expect(app.getButton("Confirm")).toBeVisible();
      await expectAccessible(page, "the review");
      await app.confirm();
      await expectAccessible(page, "the transaction list");
      await market.fillLimitOrder("Buy", "Yes", "0.20", "50");
      await expectAccessible(page, "the limit order form");
      await market.submitOrder();
      await expectAccessible(page, "an open order");
    });
  });
}

test("the theme switch overrides the system, and is remembered", async ({ app, page }) => {
  await app.open("/about");
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(250, 248, 244)");
  await app.getButton("Dark theme").click();
  await page.reload();
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(19, 20, 24)");
});
