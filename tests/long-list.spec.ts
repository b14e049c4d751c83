import { expect, test } from "./support";
import { DAY } from "./support/chain";

const MARKET_COUNT = 30;
const formatQuestion = (number: number) => `Is claim ${number} the better one?`;

test("a list longer than a screen is complete and in order after each change", async ({ app, page, chain }) => {
  const now = await chain.getTimestamp();
  const getDaysToClose = (number: number) => ((number * 7) % MARKET_COUNT) + 1;
  const numbers = Array.from({ length: MARKET_COUNT }, (_, index) => index + 1);
  for (const number of numbers) {
    await chain.createMarket(
      { question: formatQuestion(number), resolutionTime: now + getDaysToClose(number) * DAY },
      100,
    );
  }
  const titles = page.getByRole("article").getByRole("heading");
  const sort = page.getByRole("combobox", { name: "Sort" });
  const titlesByClosingTime = numbers
    .toSorted((left, right) => getDaysToClose(left) - getDaysToClose(right))
    .map(formatQuestion);

  await app.open("/?sort=newest");
  await expect(titles).toHaveText(numbers.toReversed().slice(0, 24).map(formatQuestion));
  await sort.selectOption("Closing soon");
  await expect(titles).toHaveText(titlesByClosingTime.slice(0, 24));
  await app.getButton("Show more").click();
  await expect(titles).toHaveText(titlesByClosingTime);

  const link = titles.nth(26).getByRole("link");
  await link.hover();
  const getLinkTop = async () => (await link.boundingBox())?.y;
  const expectedTop = await getLinkTop();
  await link.click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(titlesByClosingTime[26]);
  await page.goBack();
  await expect.poll(getLinkTop, "Back restores the scroll position").toBeCloseTo(expectedTop ?? Number.NaN, -1);

  await page.getByRole("searchbox").fill("claim 2");
  await expect(titles).toHaveText(titlesByClosingTime.filter((title) => title.includes("2")));
  await page.getByRole("searchbox").fill("claim 29");
  await expect(titles).toHaveText([formatQuestion(29)]);
});
