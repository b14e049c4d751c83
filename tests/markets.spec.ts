import { expect, test } from "./support";
import { MarketPage } from "./support/market";

test.use({ devnetOptions: { demo: true } });

test("search, filters and sorting are stored in the URL, and rivals share a card", async ({ app, page }) => {
  const cards = page.getByRole("article");
  await app.open();
  await expect(cards.first().getByRole("link")).toHaveText([/^Is Pedri/, /statistics Yes \d+%/, /value Yes \d+%/]);

  await page.getByRole("searchbox").fill("CITY  cycle");
  await expect(cards).toHaveCount(2);
  await page.getByRole("combobox", { name: "Stage" }).selectOption("Settled");
  await page.reload();
  await expect(cards).toHaveText([/Which European city.*Resolved: /]);
  await app.getButton("Football").click();
  await page.getByRole("link", { name: "Clear search and filters" }).click();
  await expect(page.getByRole("searchbox")).toHaveValue("");

  await page.getByRole("combobox", { name: "Sort" }).selectOption("Closing soon");
  await expect(cards.first()).toContainText("solar power");
  await cards.first().getByRole("link", { name: "No", exact: true }).click();
  await expect(page.getByRole("heading", { level: 1, name: /solar power/ })).toBeFocused();
  await expect(new MarketPage(app).orderForm.getByRole("button", { name: /^No/, pressed: true })).toBeVisible();

  await page.getByRole("searchbox").fill("999");
  await page.keyboard.press("Enter");
  await expect(page.getByText("This deployment has no market 999.")).toBeVisible();
});

test("a verdict explains the harness, its failed tries and its citations", async ({ app, page }) => {
  const market = new MarketPage(app);
  await app.open("/market/6");
  await expect(market.verdict).toContainText(/The judge said \w+ at [\d.]+%\. Under 55%, that names no /);

  await app.open("/market/8");
  await expect(page.getByRole("list", { name: "Failed attempts" })).toContainText("the answer was malformed");
  await market.verdict.getByRole("group", { name: "Citations" }).getByRole("button").first().click();
  await expect(page.locator(".dossier :focus")).toContainText("Cited");
  await expect(market.verdict.getByRole("blockquote").first()).toHaveText(
    `“${await page.locator("mark").first().innerText()}”`,
  );
});

test("the chart can be scrubbed from the keyboard and read as a table", async ({ app, page }) => {
  await app.open("/market/1");
  const chart = page.getByRole("region", { name: "Price history" });
  await chart.getByRole("slider").press("Home");
  await expect(chart.getByRole("slider")).toHaveAttribute("aria-valuetext", /^Yes 50% on /);
  await chart.getByText("Show as a table").click();
  await expect(chart.getByRole("row").last()).toContainText("50%");
});

test("when the node fails, the page keeps its data and says how old it is", async ({ app, page, devnet }) => {
  await app.open("/market/1");
  await page.route(`${devnet.rpc}/**`, (route) => route.abort());
  await expect(page.getByText(/This is \d+ s old\. It could not be refreshed: .* could not be reached/)).toBeVisible();
  await expect(page.getByRole("heading", { level: 1, name: /Pedri/ })).toBeVisible();
  await expect(page.getByTitle("Network and settings")).toContainText("No connection");
  await page.unrouteAll();
  await expect(page.getByText("could not be refreshed")).toBeHidden();
});

test("an idle tab polls once in two seconds at most, and a hidden one never", async ({ app, page, devnet }) => {
  await page.clock.install();
  await app.open("/market/1");
  await app.connect("Demo 1");
  await page.waitForLoadState("networkidle");
  await page.clock.pauseAt(Date.now() + 5_000);
  let requestCount = 0;
  await page.route(`${devnet.rpc}/**`, (route) => {
    requestCount += 1;
    return route.fallback();
  });
  // No poll starts while one is in flight, so each step waits for a network round trip.
  const countIdleRequests = async (seconds: number) => {
    const initialCount = requestCount;
    for (let second = 0; second < seconds; second += 1) {
      await page.clock.runFor(1_000);
      await page.evaluate(() => fetch("deployments.json"));
    }
    return requestCount - initialCount;
  };
  await countIdleRequests(10);
  const visibleRequestCount = await countIdleRequests(30);
  expect(visibleRequestCount).toBeGreaterThan(0);
  // The last poll may make four requests, whose delay falls after these 30 seconds.
  expect(visibleRequestCount).toBeLessThanOrEqual(15 + 4);

  await page.evaluate(() => Object.defineProperty(document, "hidden", { value: true }));
  await countIdleRequests(4);
  expect(await countIdleRequests(30)).toBe(0);
});

test("a link to another deployment never shows this one's market", async ({ app, page }) => {
  await app.open("/market/1?on=mainnet");
  await expect(page.getByText('The link is for the deployment "mainnet"')).toBeVisible();
});

test("markup in a question stays text, and a direction override is refused", async ({ app, page, chain }) => {
  const id = await chain.createMarket({ question: "Is <img src=x> <b>bold</b> or not?" });
  await app.open(`/market/${id}`);
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Is <img src=x> <b>bold</b> or not?");
  await expect(chain.createMarket({ question: "Is it \u202eor not?" })).rejects.toThrow(/reverted/);
});
