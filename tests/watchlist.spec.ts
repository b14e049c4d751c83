import type { Page } from "@playwright/test";
import { DAY, expect, NO, test, YES } from "./support";

const getCard = (page: Page, question: string) => page.getByRole("article").filter({ hasText: question });
const getStar = (page: Page, question: string) =>
  getCard(page, question).getByRole("button", { name: "Add to watchlist" });

test("cards show the daily move and liquidity, sort by them, and can be starred", async ({ app, page, chain }) => {
  const resolutionTime = (await chain.getTimestamp()) + 20 * DAY;
  const [earlier, recent, deep] = ["Did it move two days ago?", "Did it move today?", "Is it the deepest?"];
  const earlierId = await chain.createMarket({ question: earlier, resolutionTime });
  const recentId = await chain.createMarket({ question: recent, resolutionTime });
  await chain.createMarket({ question: deep, resolutionTime }, 3_000);
  await chain.buy(earlierId, YES, 500);
  await chain.skipTo((await chain.getTimestamp()) + 2 * DAY);
  await chain.buy(recentId, NO, 100);

  await app.open();
  const titles = page.getByRole("article").getByRole("heading");
  await expect(titles).toHaveText([earlier, recent, deep]);
  await expect(getCard(page, earlier)).toContainText(/69%.*Flat in 24 h/);
  await expect(getCard(page, recent)).toContainText(/45%.*−5 pts in 24 h/);
  await expect(getCard(page, deep)).toContainText("3.0K liquidity");
  await page.getByRole("combobox", { name: "Sort" }).selectOption("Top movers");
  await expect(titles).toHaveText([recent, deep, earlier]);
  await page.getByRole("combobox", { name: "Sort" }).selectOption("By liquidity");
  await expect(titles).toHaveText([deep, recent, earlier]);

  const otherTab = await page.context().newPage();
  await otherTab.goto(`${page.url()}&watchlist=1`);
  await expect(otherTab.getByText("Your watchlist is empty.")).toBeVisible();
  for (const question of [earlier, deep]) await getStar(page, question).click();
  await expect(otherTab.getByRole("article").getByRole("heading")).toHaveText([deep, earlier]);
  await getStar(otherTab, deep).click();
  await expect(getStar(page, deep)).toHaveAttribute("aria-pressed", "false");

  await app.getButton("Watchlist").click();
  await page.reload();
  await expect(titles).toHaveText([earlier]);
  await page.getByRole("link", { name: earlier }).click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(earlier);
  await expect(app.getButton("Add to watchlist")).toHaveAttribute("aria-pressed", "true");
});

test("a hidden tab notifies of a fill, a watched price and a new to-do", async ({ app, page, chain, devnet }) => {
  const { name, address } = devnet.deployment.devnet.accounts[0];
  const question = "Is this worth a notification?";
  const id = await chain.createMarket({ question });
  await chain.placeBid(id, YES, 48, 50, address);
  const notifications: string[] = [];
  await page.context().grantPermissions(["notifications"]);
  await page.exposeFunction("recordNotification", (text: string) => notifications.push(text));
  await page.addInitScript(() => {
    window.Notification = new Proxy(Notification, {
      // The headless shell reports "denied" for a permission that has been granted.
      get: (target, key) => (key === "permission" ? "granted" : Reflect.get(target, key)),
      construct(target, [title, options]) {
        Reflect.get(window, "recordNotification")(`${title} | ${options.body}`);
        const notification = new target(title, options);
        Reflect.set(window, "lastNotification", notification);
        return notification;
      },
    });
  });
  await page.clock.install();
  const expectNotifications = async (expected: string[]) => {
    await expect(async () => {
      await page.clock.fastForward(10_000);
      expect(notifications).toEqual(expected);
    }).toPass({ intervals: [1_000], timeout: 30_000 });
    notifications.length = 0;
  };

  await app.open();
  await app.connect(name);
  await getStar(page, question).click();
  await page.getByRole("link", { name: "Notifications" }).click();
  await app.getButton("Turn on").click();
  await expectNotifications(["Notifications are on | Keep a tab of Construe open."]);

  // The setting survives a reload, and the first check reads the baseline.
  await page.reload();
  await expect(page.getByText("Last checked")).toBeVisible();
  await page.evaluate(() => Object.defineProperty(document, "hidden", { value: true }));
  await chain.buy(id, NO, 300);
  await expectNotifications([
    `Order filled: bought 50.00 Yes at 0.48 | ${question}`,
    `Yes moved from 50% to 38% | ${question}`,
  ]);
  await chain.skipToNextRound(id);
  await expectNotifications([`To do: Start the resolution | ${question}`]);
  await page.evaluate(() => Reflect.get(window, "lastNotification").dispatchEvent(new Event("click")));
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(question);
});

test("a browser without notifications says so", async ({ app, page }) => {
  await page.addInitScript(() => Reflect.deleteProperty(window, "Notification"));
  await app.open("/notifications");
  await app.getButton("Turn on").click();
  await expect(page.getByText("This browser cannot show notifications")).toBeVisible();
  await expect(page.getByText("Notifications are off")).toBeVisible();
});
