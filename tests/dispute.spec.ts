import { expect, NO, test, YES } from "./support";
import { Audit } from "./support/audit";
import { advanceCase, CourtPage, fileSubmission, judgeOnFalseEvidence, PASSAGES, SOURCE_URL } from "./support/court";
import { createEventMarket } from "./support/event-market";
import { formatAmount, getDefinition, MarketPage } from "./support/market";

const UNRESOLVABLE = 255;

test("a wrong verdict is overturned from a challenged entry, and one claim pays what the form promised", async ({
  createTrader,
  chain,
}) => {
  const id = await chain.createMarket();
  await chain.buy(id, NO, 147.6543, chain.deployment.devnet.accounts[0].address);
  const { app, wallet } = await createTrader(`/market/${id}`);
  const [market, court, audit] = [new MarketPage(app), new CourtPage(app), new Audit(app.page)];
  await market.buy("Yes", "100");
  const { shares } = await chain.read<{ shares: bigint[] }>("market", "holding", id, wallet.address);
  await judgeOnFalseEvidence(chain, id);
  await expect(market.verdict).toContainText("Proposed: No.");

  await market.openTab("Evidence");
  await app.page.getByRole("link", { name: "Dispute entry e1" }).click();
  await expect(court.getField("Statement")).toHaveValue("The source does not support entry e1.");
  await expect(court.getChallengeCheckbox("e1")).toBeChecked();
  await expect(court.getField("Passage 1")).toHaveValue("");
  await expect(court.getSection("The disputed verdict")).toContainText(/index of 60.*Pedri: a poor season/s);
  await court.selectResult("Yes");
  const stakes = court.getSection("What is at stake");
  await expect(getDefinition(stakes, "Bond")).toHaveText("24.00 RITUAL");
  await expect(getDefinition(stakes, "Your payout on Yes")).toHaveText(`${formatAmount(shares[YES])} RITUAL`);
  await expect(getDefinition(stakes, "If the result is changed")).toHaveText("24.00 RITUAL");
  await expect(getDefinition(stakes, "If the verdict is upheld")).toHaveText("0");
  const reward = await getDefinition(stakes, /^Plus a reward/).innerText();
  await court.clickAndConfirm("Review the dispute");

  const caseId = await court.waitForCaseId();
  await court.expectStatus("Open for evidence");
  await expect(court.getSection("For Yes")).toContainText("Not on the page: struck");
  await court.skipAndAdvanceUntil("Decided: verdict overturned");
  await expect(court.getSection("The panel of five")).toContainText(
    "5 for Yes. The result was changed to Yes. A change needs four of five seats.",
  );
  await expect(getDefinition(court.status, "Yours from this case")).toHaveText("24.00 RITUAL");

  await app.open(`/market/${id}`);
  await expect(market.verdict).toContainText(
    /changed the verdict from No to Yes.*court's reasons.*index of 88.*The judges' reasons, overturned.*index of 60/s,
  );
  await app.open("/court");
  const listedCase = app.page
    .getByRole("list", { name: "Cases" })
    .getByRole("listitem")
    .filter({ hasText: `Case ${caseId} ` });
  await expect(listedCase).toContainText("Is Pedri Barcelona's most valuable player?");

  await chain.skipTo((await chain.getTimestamp()) + 2 * (await chain.getTerms(id)).disputeWindow);
  await app.open("/portfolio");
  const initialBalance = await wallet.getBalanceExcludingGas();
  const sentCount = wallet.getRequestParams("eth_sendTransaction").length;
  await court.clickAndConfirm(/^Claim all/);
  await expect(app.getButton(/^Claim all/)).toBeHidden();
  expect(wallet.getRequestParams("eth_sendTransaction")).toHaveLength(sentCount + 1);
  const paidReward = (await wallet.getBalanceExcludingGas()) - initialBalance - shares[YES] - chain.toBaseUnits(24);
  expect(`${formatAmount(paidReward)} RITUAL`).toBe(reward);
  expect(await chain.read("market", "claimable", id, chain.deployment.devnet.accounts[0].address)).toBe(0n);

  await app.open(`/market/${id}/verify`);
  await expect(audit.headline).toContainText(/Verified.* 0 failed/);
  await expect(audit.getCheck("Disputes")).toContainText("Passed");
  await expect(audit.getCheck("Payout")).toContainText("Yes (1)");
});

test("a challenger with no position is shown its reward before anyone finalizes", async ({ app, chain }) => {
  const { address } = chain.deployment.devnet.accounts[2];
  const id = await chain.createMarket({ question: "Is Pedri Barcelona's most valuable player this year?" });
  await judgeOnFalseEvidence(chain, id);
  const exhibits = [{ url: SOURCE_URL, passage: PASSAGES.pedri }];
  await advanceCase(chain, await fileSubmission(chain, id, { result: YES, exhibits, from: address }));
  await chain.skipTo((await chain.getTimestamp()) + 2 * (await chain.getTerms(id)).disputeWindow);

  await app.open("/portfolio");
  await app.watchAddress(address);
  await expect(app.page.getByRole("link", { name: /most valuable player this year/ }).first()).toBeVisible();
});

test("a winner is told to defend the verdict, and is paid what the form showed for a failed appeal", async ({
  createTrader,
  chain,
}) => {
  test.slow();
  const id = await chain.createMarket();
  const [winner, loser] = [await createTrader(`/market/${id}`), await createTrader(`/market/${id}`)];
  const [winnerPage, loserPage] = [new CourtPage(winner.app), new CourtPage(loser.app)];
  await new MarketPage(winner.app).buy("Yes", "10");
  await new MarketPage(loser.app).buy("No", "10");
  await chain.judgeMarket(id);
  await loser.app.open(`/market/${id}/dispute`);
  await loserPage.selectResult("No");
  await loserPage.fillPleading("Yamal is better.", PASSAGES.yamal);
  await loserPage.clickAndConfirm("Review the dispute");
  const caseId = await loserPage.waitForCaseId();

  await winner.app.open("/portfolio");
  await winner.app.page.getByRole("link", { name: `Defend the verdict in case ${caseId}` }).click();
  await winnerPage.selectResult("Yes (defend the verdict)");
  await winnerPage.fillPleading("The page has Pedri ahead.", PASSAGES.pedri);
  const stakes = winnerPage.getSection("What is at stake");
  await expect(getDefinition(stakes, "If the verdict is upheld")).toHaveText("30.00 RITUAL");
  await expect(getDefinition(stakes, "If it is upheld again on appeal")).toHaveText("50.00 RITUAL");
  await winnerPage.clickAndConfirm("Review the submission");
  await expect(winnerPage.getSection("For Yes, the verdict")).toContainText("The page has Pedri ahead.");

  await winner.app.getButton("Skip to next deadline").click();
  await expect(winner.app.getButton("Move the case on")).toBeVisible();
  await winner.app.open("/portfolio");
  await winner.app.page.getByRole("link", { name: `Move case ${caseId} on` }).click();
  await winnerPage.advanceUntil("Verdict upheld, open to appeal");
  await expect(winnerPage.status).toContainText("A change needs four of five seats");

  await loser.app.open("/portfolio");
  await loser.app.page.getByRole("link", { name: `Decide whether to appeal case ${caseId}` }).click();
  await loserPage.status.getByRole("link", { name: "Appeal" }).click();
  await expect(loserPage.getField("Statement")).toHaveValue("");
  await loserPage.selectResult("No");
  await loserPage.getField("Statement").fill("Goals win matches.");
  await expect(getDefinition(loserPage.getSection("What is at stake"), "Appeal bond")).toHaveText("40.00 RITUAL");
  await loserPage.clickAndConfirm("Review the appeal");
  await loserPage.expectStatus("Appealed, open for evidence");
  await loserPage.skipAndAdvanceUntil("Decided: verdict upheld");
  await expect(getDefinition(winnerPage.status, "Yours from this case")).toHaveText("50.00 RITUAL");
  expect(await chain.read("court", "owed", winner.wallet.address)).toBe(chain.toBaseUnits(50));
  expect(await chain.read("court", "owed", loser.wallet.address)).toBe(0n);

  await chain.skipTo((await chain.getTimestamp()) + 2);
  await loser.app.open("/portfolio");
  await expect(loser.app.page.getByRole("link", { name: "Decide whether to call a vote" })).toBeVisible();
  await chain.skipDisputeWindow(id);
  await winner.app.open(`/market/${id}`);
  await expect(new MarketPage(winner.app).verdict).toContainText(
    /Resolved: Yes.*disputed, and the court let it stand/s,
  );
});

test("a bad filing is refused before the wallet opens, and the draft is kept", async ({ app, wallet, chain }) => {
  const id = await chain.createMarket();
  await chain.judgeMarket(id);
  await app.open(`/market/${id}/dispute`);
  const court = new CourtPage(app);
  await court.selectResult("No");
  await court.getField("Statement").fill("Typed before connecting.");
  await app.connect();
  await expect(court.getField("Statement")).toHaveValue("Typed before connecting.");
  for (const [statement, passage, url, field, message] of [
    ["Wrong.", PASSAGES.yamal, "ftp://stats.example/a", "Exhibit 1", /https/],
    ["Wrong.", PASSAGES.yamal, "https://stats.example.other.example/a", "Exhibit 1", /not from one of this market's/],
    ["Wrong.", PASSAGES.yamal, "https://stats.example/search?q=my+own+words", "Exhibit 1", /has a query/],
    ["Wrong.", PASSAGES.yamal, "", "Exhibit 1", /address of exhibit 1/],
    ["Wrong.", "", SOURCE_URL, "Passage 1", /needs a passage/],
    ["Wrong.", "x".repeat(501), SOURCE_URL, "Passage 1", /501/],
    ["Wrong.\u001b", PASSAGES.yamal, SOURCE_URL, "Statement", /control character/],
    [" ", PASSAGES.yamal, SOURCE_URL, "Statement", /is empty/],
    ["x".repeat(4_001), PASSAGES.yamal, SOURCE_URL, "Statement", /4001/],
  ] as const) {
    await court.fillPleading(statement, passage, url);
    await app.getButton("Review the dispute").click();
    await expect(court.getField(field)).toHaveAccessibleDescription(message);
    await expect(app.page.getByRole("alert")).toContainText("Nothing was sent");
    await expect(app.reviewDialog).toBeHidden();
  }

  await app.open(`/market/${id}/dispute`);
  await expect(court.getField("Statement")).toHaveValue("x".repeat(4_001));
  await expect(court.getField("The right result")).toHaveValue(`${NO}`);
  await expect(app.page.getByText("1 character over")).toBeVisible();

  await chain.skipDisputeWindow(id);
  await expect(app.page.getByText("The time to file a case against this verdict is over.")).toBeVisible();
  await expect(app.getButton("Review the dispute")).toBeHidden();
  expect(wallet.getRequestParams("eth_sendTransaction")).toEqual([]);
});

test("a draft joins the case that someone else opens first, and each exhibit shows what the court found", async ({
  createTrader,
  chain,
}) => {
  const id = await chain.createMarket();
  await chain.judgeMarket(id);
  const { app } = await createTrader(`/market/${id}/dispute`);
  const court = new CourtPage(app);
  await court.selectResult("No");
  await court.fillPleading(
    "Yamal is better.",
    ` ${PASSAGES.yamal}\n`,
    "Stats.example/football/barcelona?utm_source=x#top",
  );
  await expect(app.page.getByText(/^The court will look for/)).toHaveText(
    `The court will look for “${PASSAGES.yamal}” on ${SOURCE_URL}`,
  );
  for (const [number, url] of [
    [2, SOURCE_URL],
    [3, "https://stats.example/gone"],
  ] as const) {
    await app.getButton("Add an exhibit").click();
    await court.getField(`Exhibit ${number}`).fill(url);
    await court.getField(`Passage ${number}`).fill("Yamal is the best in the world");
  }

  await fileSubmission(chain, id, { result: UNRESOLVABLE });
  await court.clickAndConfirm("Review the submission");
  await expect(court.getSection("For Unresolvable")).toContainText("1 submission");
  await expect(court.getSection("For No").locator(".exhibit")).toContainText([
    /Found.*Lamine Yamal: 2,280 minutes/s,
    /Not on the page.*The court read the page/s,
    /Unreadable.*The page was gone/s,
  ]);
  await expect(court.getSection("For No").locator("mark")).toHaveText(PASSAGES.yamal);
});

test("a claim that the market is invalid may cite any page, and its loser's other money is labelled", async ({
  createTrader,
  chain,
}) => {
  const [id, otherId] = [await chain.createMarket(), await chain.createMarket()];
  await judgeOnFalseEvidence(chain, otherId);
  await chain.judgeMarket(id);
  const { app, wallet } = await createTrader(`/market/${otherId}/dispute`);
  const court = new CourtPage(app);
  await court.selectResult("Yes");
  await court.fillPleading("The page says otherwise.", PASSAGES.pedri);
  await court.clickAndConfirm("Review the dispute");
  const wonCaseId = await court.waitForCaseId();

  await app.open(`/market/${id}/dispute`);
  await court.selectResult("Unresolvable");
  await court.fillPleading(
    "The sources leave out the fans.",
    "made up for the demo",
    "opinion.example/football/fans-poll",
  );
  await expect(court.getField("Exhibit 1")).toHaveAccessibleDescription(/not from one of this market's sources/);
  await court.selectResult("Invalid market");
  await expect(getDefinition(court.getSection("What is at stake"), /^Plus a reward/)).toHaveText("53.00 RITUAL");
  await court.clickAndConfirm("Review the dispute");
  const lostCaseId = await court.waitForCaseId();
  await expect(court.getSection("For Invalid market")).toContainText("Found");

  for (const caseId of [lostCaseId, wonCaseId, lostCaseId]) await advanceCase(chain, caseId);
  await court.expectStatus("Decided: verdict upheld");
  await expect(getDefinition(court.status, "Yours from this case")).toHaveText("0");
  await expect(court.status).toContainText(/Collect 20.00 RITUAL.*from other cases and votes/s);
  expect(await chain.read("court", "owed", wallet.address)).toBe(chain.toBaseUnits(20));
});

test("an early verdict is found too early, and the next verdict gets a case of its own", async ({
  createTrader,
  chain,
}) => {
  const id = await createEventMarket(chain, "Tern Tunnel");
  const text = "Tern Tunnel: opened to traffic. Happened on 2026-11-01";
  const source = "https://stats.example/cities/openings";
  await chain.injectDossier(
    JSON.stringify({ entries: [{ id: "e1", subject: "The question", tier: 1, text, source }] }),
  );
  const fee = await chain.read<bigint>("resolver", "investigationFee");
  await chain.write("resolver", "startEarlyRound", [id], fee + chain.toBaseUnits(10));
  await chain.skipTo(0);
  const { app } = await createTrader(`/market/${id}/dispute`);
  const [court, market] = [new CourtPage(app), new MarketPage(app)];
  await expect(court.getField("The right result").getByRole("option")).toHaveText([
    "Choose",
    "No",
    "Too early",
    "Invalid market",
  ]);
  await court.selectResult("Too early");
  await court.getField("Statement").fill("The tunnel is still closed.");
  await court.getChallengeCheckbox("e1").check();
  await expect(getDefinition(court.getSection("What is at stake"), /^Plus a reward/)).toHaveText("10.00 RITUAL");
  await court.clickAndConfirm("Review the dispute");
  const caseId = await court.waitForCaseId();
  await court.skipAndAdvanceUntil("Decided: verdict overturned");

  await app.open(`/market/${id}`);
  await expect(app.page.getByText("The court found an earlier verdict too early")).toBeVisible();
  await market.buy("No", "10");
  await chain.judgeMarket(id);
  await app.open(`/market/${id}/dispute`);
  await expect(court.getSection("Open a case")).toBeVisible();
  await app.page.getByRole("link", { name: `Read case ${caseId}` }).click();
  await expect(app.page.getByText("The verdict was Yes. The court changed that to Too early.")).toBeVisible();
  await expect(app.page.getByText(/rebuilt this case's prompts/)).toBeVisible();
});

test("a failed check prefills the case", async ({ app, chain }) => {
  const id = await chain.createMarket();
  const entry = { id: "e1", subject: "Pedri", tier: 1, text: "Pedri: fine. Index 90/100", source: SOURCE_URL };
  const entries = [entry, { ...entry, id: "e2", text: "Short." }];
  await chain.injectDossier(JSON.stringify({ entries }));
  await chain.judgeMarket(id);
  await app.open(`/market/${id}`);
  await app.page.getByRole("link", { name: "Dispute on this ground" }).click();
  await expect(new CourtPage(app).getField("Statement")).toHaveValue(/breaks the framework's schema/);
});
