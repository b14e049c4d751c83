import { expect, test } from "./support";

const MBAPPE = "Is Mbappé Real Madrid's most valuable player in 2027?";
const ODEGAARD = "Is Ødegaard’s “valuable” passing the most creative in the U.S. tour?";

test("search ignores punctuation, diacritics and typography, and Enter keeps the filters", async ({
  app,
  page,
  chain,
}) => {
  await chain.createMarket({ question: MBAPPE });
  const id = await chain.createMarket({ question: ODEGAARD, frameworkId: await chain.getFrameworkId("Event by date") });
  const [searchBox, titles] = [page.getByRole("searchbox"), page.getByRole("article").getByRole("heading")];
  await app.open("/?sort=newest&stage=trading");
  for (const [query, expected] of [
    [MBAPPE, [MBAPPE]],
    [ODEGAARD, [ODEGAARD]],
    ["Mbappe", [MBAPPE]],
    ["odegaard's US", [ODEGAARD]],
    ["MBAPPE\u0301 Madrid’s", [MBAPPE]],
    ["most valuable", [ODEGAARD, MBAPPE]],
    ["“most valuable”", [MBAPPE]],
    ["event by date passing", [ODEGAARD]],
    ["２０２７", [MBAPPE]],
    ['"valuable most"', []],
    ["2027", [MBAPPE]],
  ] as const) {
    await searchBox.fill(query);
    await expect(titles, query).toHaveText(expected);
  }
  await searchBox.press("Enter");
  await expect(page).toHaveURL(/#\/\?sort=newest&stage=trading&q=2027$/);

  await searchBox.fill(`#${id}`);
  await searchBox.press("Enter");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(ODEGAARD);
  await searchBox.fill("2027");
  await searchBox.press("Enter");
  await expect(titles).toHaveText([MBAPPE]);
});
