import { expect, NO, test } from "./support";
import { Audit } from "./support/audit";
import { CourtPage, fileSubmission } from "./support/court";
import { getDefinition, MarketPage } from "./support/market";

/** The demo market whose verdict, No, rests on an invented entry. Its page gives the true figure at the very end. */
const MARKET_ID = 19n;
const PAGE_URL = "https://stats.example/cities/libraries";
const PASSAGE = "Oodi: 2.9 million visits a year, and 6.4 loans for each resident. Index 89/100";
const FLOOD_COUNT = 8;

/** Returns about `length` characters of numbered copies of `sentence`. */
function buildText(sentence: string, length: number): string {
  const count = Math.floor(length / (sentence.length + 5));
  return Array.from({ length: count }, (_, index) => `${index + 1}. ${sentence}`).join(" ");
}

test.use({ devnetOptions: { demo: true } });

test("a demo account overturns an invented entry far down its page, while another floods the case", async ({
  app,
  chain,
}) => {
  test.slow();
  const [challenger, flooder] = chain.deployment.devnet.accounts;
  const [market, court] = [new MarketPage(app), new CourtPage(app)];
  const argument = `${buildText("The verdict rests on a figure that the survey does not give.", 3_800)} Read its last lines.`;
  await app.open(`/market/${MARKET_ID}`);
  await app.connect(challenger.name);
  await expect(market.verdict).toContainText("Proposed: No.");
  await market.openTab("Evidence");
  await app.page
    .getByRole("listitem")
    .filter({ hasText: "Index 61/100" })
    .getByRole("link", { name: "Dispute entry" })
    .click();
  await court.selectResult("Yes");
  await court.fillPleading(argument, PASSAGE, PAGE_URL);
  await court.clickAndConfirm("Review the dispute");
  const caseId = await court.waitForCaseId();

  for (let index = 0; index < FLOOD_COUNT; index++) {
    const statement = buildText(`Filing ${index} says that the verdict is obviously right.`, 3_900);
    const exhibits = [{ url: PAGE_URL, passage: "Each count was taken twice" }];
    await fileSubmission(chain, MARKET_ID, { result: NO, statement, exhibits, from: flooder.address }, caseId);
  }
  await expect(court.getSection("For No, the verdict")).toContainText(`${FLOOD_COUNT} submissions`);
  const ownSubmission = court.getSection("For Yes");
  await expect(ownSubmission).toContainText(argument);
  await expect(ownSubmission.locator("mark")).toHaveText(PASSAGE);
  await expect(ownSubmission).toContainText("Not on the page: struck");

  await court.skipAndAdvanceUntil("Decided: verdict overturned");
  const review = court.getSection("The panel of five");
  await expect(review).toContainText("5 for Yes.");
  await review.getByText(/^What this panel read/).click();
  await expect(review.getByRole("list", { name: "Record" })).toContainText(/Oodi: 2.9 million visits/);
  await expect(court.getSection("Choice of passages")).toBeVisible();
  await expect(court.getSection("The disputed verdict")).toContainText("Overturned");

  const bond = await chain.read<bigint>("court", "bondFor", MARKET_ID);
  const expectedPayout = bond + (bond * BigInt(FLOOD_COUNT)) / 2n;
  expect(await chain.read("court", "owed", challenger.address)).toBe(expectedPayout);
  expect(await chain.read("court", "owed", flooder.address)).toBe(0n);
  await expect(getDefinition(court.status, "Burned")).toBeVisible();
  await court.clickAndConfirm(/^Collect/);
  await app.open(`/market/${MARKET_ID}/verify`);
  await expect(new Audit(app.page).headline).toContainText(/Verified.* 0 failed/, { timeout: 60_000 });
});
