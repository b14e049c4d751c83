import { toFunctionSelector } from "viem";
import { expect, test, YES } from "./support";

/** More than the app reads in full. */
const MARKET_COUNT = 126;
const SUMMARIES_SELECTOR = toFunctionSelector("summaries(uint256,uint256)");

test("an old market is found by its summary, also from the cache, and shown as it is now", async ({
  app,
  page,
  chain,
  devnet,
}) => {
  const id = await chain.createMarket({ question: "Is Mbappé the oldest question?" }, 100);
  for (let number = 2; number <= MARKET_COUNT; number++) {
    await chain.createMarket({ question: `Is claim ${number} true?` }, 100);
  }
  const card = page.getByRole("article");
  await app.open("/?q=mbappe");
  await expect(card).toContainText(/Is Mbappé the oldest question\?.*50% chance/);
  await expect(page.getByText("1 market", { exact: true })).toBeVisible();

  await chain.buy(id, YES, 50);
  // Requests for summaries now hang, so only the cache can complete the list.
  await page.route(`${devnet.rpc}/**`, (route) => {
    if (!route.request().postData()?.includes(SUMMARIES_SELECTOR)) return route.continue();
  });
  await page.reload();
  await expect(page.getByText("1 market", { exact: true })).toBeVisible();
  await expect(card).toContainText(/69% chance/);
});
