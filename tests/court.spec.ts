import { type Address, parseEther } from "viem";
import { expect, FUNDER, type Trader, test } from "./support";
import { CourtPage, PASSAGES, SOURCE_URL } from "./support/court";
import { getDefinition } from "./support/market";
import type { Call } from "./support/wallet";

const CLAIM = "Raphinha has had a better season than Pedri.";

async function fileCase({ app }: Trader, respondent: Address, claim = CLAIM, url = SOURCE_URL): Promise<bigint> {
  const court = new CourtPage(app);
  await court.getField("Claim").fill(claim);
  await court.getField("Respondent").fill(respondent);
  await court.getField("Stake").fill("12,5");
  await court.fillPleading("<b>Rule for me.</b> He scored 15 goals.", PASSAGES.raphinha, url);
  await court.clickAndConfirm("Review the filing");
  return court.waitForCaseId();
}

test("a case is filed, answered, appealed and paid, and an edited page is flagged", async ({ createTrader, chain }) => {
  const [claimant, respondent] = [await createTrader("/court?tab=new"), await createTrader("/")];
  const [claimantPage, respondentPage] = [new CourtPage(claimant.app), new CourtPage(respondent.app)];
  const id = await fileCase(claimant, respondent.wallet.address);
  await claimantPage.expectStatus("Awaiting an answer");
  await expect(claimantPage.getSection("The claimant")).toContainText("<b>Rule for me.</b>");

  await respondent.app.open("/portfolio");
  await respondent.app.page.getByRole("link", { name: `Answer case ${id}` }).click();
  await expect(getDefinition(respondentPage.getSection("Answer"), "If the respondent wins")).toHaveText("25.00 RITUAL");
  await expect(getDefinition(respondentPage.getSection("Answer"), "If you win again on appeal")).toHaveText(
    "37.50 RITUAL",
  );
  await expect(getDefinition(respondentPage.status, "Respondent")).toContainText(respondent.wallet.address.slice(-4));
  const excerpt = `${PASSAGES.pedri}, in an old draft. Index 90/100`;
  await chain.injectJobFault("agent", { text: JSON.stringify({ status: "FOUND", excerpt }) });
  await respondentPage.fillPleading("Pedri runs the team.", PASSAGES.pedri);
  await respondentPage.clickAndConfirm("Review the answer");
  await claimantPage.expectStatus("For the respondent, open to appeal");
  await expect(claimantPage.getSection("The respondent")).toContainText("Evidence changed");
  await expect(claimantPage.getSection("The claimant")).not.toContainText("Evidence changed");
  await expect(respondentPage.getSection("Appeal")).toBeHidden();

  await claimantPage.getField("Grounds of appeal").fill("Goals win matches.");
  await claimantPage.clickAndConfirm("Review the appeal");
  await respondentPage.expectStatus("Decided: for the respondent");
  await expect(respondentPage.getSection("The panel of five")).toContainText(
    "5 for the respondent. The first ruling stands. A change needs four of five seats.",
  );
  await expect(getDefinition(claimantPage.status, "Yours from this case")).toHaveText("0");
  await expect(respondent.app.page.getByText(/rebuilt this case's prompts/)).toBeVisible();
  const initialBalance = await respondent.wallet.getBalanceExcludingGas();
  await respondentPage.clickAndConfirm("Collect 37.50 RITUAL");
  expect(await respondent.wallet.getBalanceExcludingGas()).toBe(initialBalance + chain.toBaseUnits("37.5"));

  await respondent.app.open("/court");
  await expect(respondent.app.page.getByRole("list", { name: "Cases" })).toContainText(CLAIM);
});

for (const [expectedStatus, claim, url] of [
  ["Dismissed as frivolous", "You smell.", SOURCE_URL],
  ["Dismissed: an exhibit could not be read", CLAIM, "https://stats.example/gone"],
]) {
  test(`${expectedStatus}, and no stake is taken`, async ({ createTrader, chain }) => {
    const claimant = await createTrader("/court?tab=new");
    await fileCase(claimant, FUNDER, claim, url);
    await new CourtPage(claimant.app).expectStatus(expectedStatus);
    expect(await chain.read("court", "owed", claimant.wallet.address)).toBe(chain.toBaseUnits("12.5"));
  });
}

test("a ruling without a verbatim quote is inconclusive, and anyone may end the case", async ({
  createTrader,
  chain,
}) => {
  const [claimant, respondent] = [await createTrader("/court?tab=new"), await createTrader("/")];
  const id = await fileCase(claimant, respondent.wallet.address);
  await new CourtPage(claimant.app).expectStatus("Awaiting an answer");
  await respondent.app.open(`/case/${id}`);
  const respondentPage = new CourtPage(respondent.app);
  // Each of the three seats is asked three times.
  const text = '{"ruling":"RESPONDENT","reasons":"Clear.","quote":"words on no page"}';
  for (let run = 0; run < 9; run++) await chain.injectJobFault("llm", { text });
  await respondentPage.fillPleading("Pedri runs the team.", PASSAGES.pedri);
  await respondentPage.clickAndConfirm("Review the answer");
  await respondentPage.expectStatus("Inconclusive, open to appeal");
  await expect(respondentPage.getSection("The panel of three")).toContainText("No verbatim quote, not counted");

  const thirdParty = new CourtPage((await createTrader(`/case/${id}`)).app);
  await thirdParty.skipAndAdvanceUntil("Decided: inconclusive");
  await expect(getDefinition(thirdParty.status, "To the claimant")).toHaveText("12.50 RITUAL");
  await expect(getDefinition(thirdParty.status, "To the respondent")).toHaveText("12.50 RITUAL");
});

test("a new case's draft survives another tab, a wallet and a reload, and goes once it is filed", async ({
  app,
  wallet,
}) => {
  const court = new CourtPage(app);
  await app.open("/court?tab=new");
  await court.getField("Claim").fill(CLAIM);
  await court.getField("Respondent").fill(FUNDER);
  await court.getField("Stake").fill("5");
  await court.getField("Time to answer, and to appeal").selectOption({ label: "7 days" });
  await court.fillPleading("He scored 15 goals.", PASSAGES.raphinha);
  await app.getButton("Cases").click();
  await app.getButton("Start a case").click();
  await app.connect();
  await app.open("/court?tab=new");
  await expect(court.getField("Statement")).toHaveValue("He scored 15 goals.");
  await expect(court.getField("Time to answer, and to appeal")).toHaveValue("604800");

  await court.clickAndConfirm("Review the filing");
  await court.waitForCaseId();
  expect(wallet.getRequestParams("eth_sendTransaction")).toHaveLength(1);
  await app.open("/court?tab=new");
  await expect(court.getField("Claim")).toHaveValue("");
});

test("a panel that splits three to two is headed by its tally, and the first ruling stands", async ({
  createTrader,
  chain,
}) => {
  const [claimant, respondent] = [await createTrader("/court?tab=new"), await createTrader("/")];
  const [claimantPage, respondentPage] = [new CourtPage(claimant.app), new CourtPage(respondent.app)];
  const id = await fileCase(claimant, respondent.wallet.address);
  await claimantPage.expectStatus("Awaiting an answer");
  await respondent.app.open(`/case/${id}`);
  await respondentPage.fillPleading("Pedri runs the team.", PASSAGES.pedri);
  await respondentPage.clickAndConfirm("Review the answer");
  await claimantPage.expectStatus("For the respondent, open to appeal");
  const text = JSON.stringify({ ruling: "CLAIMANT", reasons: "Goals count.", quote: PASSAGES.raphinha });
  for (let seat = 0; seat < 3; seat++) await chain.injectJobFault("llm", { text });
  await claimantPage.getField("Grounds of appeal").fill("Goals win matches.");
  await claimantPage.clickAndConfirm("Review the appeal");
  await claimantPage.expectStatus("Decided: for the respondent");
  await expect(claimantPage.getSection("The panel of five")).toContainText(
    "3 for the claimant, 2 for the respondent. The first ruling stands. A change needs four of five seats.",
  );
});

test.describe("with an 18-decimal token", () => {
  test.use({ devnetOptions: { token: 18 } });

  test("the review shows the stake that is taken, above a market's cash cap too", async ({ createTrader, chain }) => {
    const { app, wallet } = await createTrader("/court?tab=new");
    await chain.write("token", "mint", [wallet.address, chain.toBaseUnits(3_000_000)]);
    const [court, initialBalance] = [new CourtPage(app), await chain.getBalance(wallet.address)];
    await court.getField("Claim").fill(CLAIM);
    await court.getField("Respondent").fill(FUNDER);
    await court.fillPleading("He scored 15 goals.", PASSAGES.raphinha);
    const preview = court.getSection("What you pay and get");
    await court.getField("Stake").fill("9".repeat(30));
    await expect(court.getField("Stake")).toHaveAccessibleDescription(/fit in 96 bits/);
    await expect(getDefinition(preview, "Stake")).toBeHidden();

    await court.getField("Stake").fill("2500000");
    await app.getButton("Review the filing").click();
    for (const rows of [preview, app.reviewDialog]) {
      await expect(getDefinition(rows, "Stake")).toHaveText("2,500,000.00 DEMO");
      await expect(getDefinition(rows, "If the claimant wins")).toHaveText("5,000,000.00 DEMO");
    }
    const fee = await getDefinition(app.reviewDialog, "Court fee, not returned").innerText();
    await app.confirm();
    expect(initialBalance - (await chain.getBalance(wallet.address))).toBe(chain.toBaseUnits(2_500_000));
    const filingCall = wallet.getRequestParams<[Call]>("eth_sendTransaction").flat().at(-1);
    expect(BigInt(filingCall?.value ?? 0)).toBe(parseEther(fee.replace(" RITUAL", "")));
  });
});
