import type { Hex } from "viem";
import { DAY, expect, FUNDER, test } from "./support";
import { CreateForm } from "./support/create";
import { runConstrue } from "./support/devnet";

test("a market opens with the terms, odds and cost that the form showed", { tag: "@phone" }, async ({
  app,
  wallet,
  chain,
}) => {
  const form = new CreateForm(app);
  await app.open("/create");
  await app.connect();
  await form.getField("Question").fill("  Is <b>Pedri</b> worth more than Rodri?\n");
  await form.getField("Rules").fill("League matches only.\nInjuries count.");
  await form.continueTo("Framework");
  await form.selectFramework("Football statistics");
  await form.continueTo("Sources");
  await expect(form.getField("Sources")).toHaveValue(/^https:\/\/stats\.example\n/);
  await form.getField("Sources").fill(" Stats.Example/football \n\nhttps://analysis.example\n");
  await form.getField("Subjects").fill("Pedri\nRodri");
  const closingTime = (Math.floor((await chain.getTimestamp()) / DAY) + 3) * DAY;
  await form.getField("Trading closes").fill(new Date(closingTime * 1000).toISOString().slice(0, 16));
  await form.getField("Dispute window").selectOption({ label: "12 h" });
  await expect(app.getButton("Only after the close")).toHaveAttribute("aria-pressed", "true");
  await app.getButton("As soon as it is decided").click();
  await app.page.getByText("Advanced").click();
  await form.getField("Research delay").selectOption({ label: "6 hours" });
  await form.getField("Pool closes").selectOption({ label: "1 hour before the close" });
  await form.continueTo("Odds");
  await form.getField("Opening chance of Yes").fill("62,5");
  await form.getField("Liquidity").fill("200,50");
  await form.getField("Trading fee").fill("0.25%");
  await expect(app.page.getByText("on Yes moves it from 63% to").first()).toBeVisible();
  await form.continueTo("Review");

  await app.page.getByText("The judge's prompt, before").click();
  await expect(app.page.getByText("<question>Is &lt;b&gt;Pedri&lt;/b&gt; worth more").first()).toBeVisible();
  const cost = chain.toBaseUnits("220.55") + (await chain.read<bigint>("market", "BOUNTY"));
  await expect(app.page.getByRole("row", { name: "You pay" })).toContainText((Number(cost) / 1e18).toFixed(2));
  const initialBalance = await wallet.getBalanceExcludingGas();
  const market = await form.submit();

  expect(initialBalance - (await wallet.getBalanceExcludingGas())).toBe(cost);
  expect(await chain.getTerms(market)).toMatchObject({
    question: "Is <b>Pedri</b> worth more than Rodri?",
    criteria: "League matches only.\nInjuries count.",
    topic: "Football",
    outcomes: ["No", "Yes"],
    sourceAllowlist: ["https://stats.example/football", "https://analysis.example"],
    dossierSubjects: ["Pedri", "Rodri"],
    resolutionTime: closingTime,
    disputeWindow: DAY / 2,
    feeBps: 25,
    researchDelay: DAY / 4,
    poolClosesAt: closingTime - 3_600,
    earlyResolution: true,
  });
  await expect(app.page.getByText("6 hours after the close")).toBeVisible();
  expect(await chain.read("market", "reserves", market)).toEqual([
    chain.toBaseUnits("200.5"),
    chain.toBaseUnits("120.3"),
  ]);
  await expect(app.getButton("Share").first()).toBeVisible();
  await app.open("/create");
  await expect(form.getField("Question")).toHaveValue("");
});

test("a pasted question fills in the form, and its link and its date are offered", { tag: "@phone" }, async ({
  app,
  chain,
}) => {
  const form = new CreateForm(app);
  const year = new Date((await chain.getTimestamp()) * 1000).getUTCFullYear() + 1;
  const question = "Will the Skarn bridge open by June 30?";
  const criteria = `Yes if it opens by June 30, ${year}, 11:59 PM ET.\n\nThe source is https://roads.example/skarn.`;
  await app.open("/create");
  await form.getField("Question").fill(`${question}\n${criteria}`);
  await app.getButton("Move them to Rules").click();
  await expect(form.getField("Rules")).toHaveValue(criteria);
  await app.getButton("Paste a question").click();
  await app.getButton("Fill in the form").click();
  await expect(form.getField("Question and rules")).toHaveAccessibleDescription(/No question was found/);
  await form.getField("Question and rules").fill(`${question}\n$1,204 Vol.\nRules\n${criteria}`);
  await app.getButton("Fill in the form").click();
  await expect(app.page.getByText("Left out: $1,204 Vol.")).toBeVisible();
  await expect(form.preview).toContainText("Event by date");
  await form.continueTo("Framework");
  await form.continueTo("Sources");
  await expect(form.getStoredValues("sources")).toHaveCount(3);
  await app.getButton("Continue").click();
  await expect(form.getField("Trading closes")).toBeFocused();
  await expect(form.getField("Trading closes")).toHaveValue("");
  await app.getButton(/^Close on 1 Jul/).click();
  await app.getButton("Add roads.example/skarn").click();
  expect(JSON.parse((await form.exportFile()).text)).toMatchObject({
    ...{ question, criteria, resolutionTime: `${year}-07-01T03:59:00Z` },
    sourceAllowlist: expect.arrayContaining(["https://roads.example/skarn"]),
  });
});

test("an earlier choice leaves nothing behind, and Back and the studio return to the draft", { tag: "@phone" }, async ({
  app,
  page,
}) => {
  const form = new CreateForm(app);
  await app.open("/create");
  await app.getButton(/^Who or which/).click();
  await expect(form.preview).toContainText("Weight of evidence 2");
  await form.getField("Outcomes").fill("Yes\nLater\nNever");
  await form.getField("Question").fill("Does the bridge open?");
  await form.getStepButton("Odds").click();
  await form.getField("Yes (%)").fill("80");
  await page.goBack();
  await expect(form.getStepButton("Question")).toHaveAttribute("aria-current", "step");
  await app.getButton(/^Is it true/).click();
  await form.continueTo("Framework");
  await form.selectFramework("Football statistics");
  await expect(form.preview.getByText("Football", { exact: true })).toBeVisible();
  await page.getByRole("link", { name: "Write your own in the studio" }).click();
  await page.getByRole("link", { name: "Back to your market's draft" }).click();
  await expect(form.preview).toContainText("Does the bridge open?");

  await app.open("/frameworks");
  await page.getByRole("link", { name: "Event by date" }).click();
  await page.getByRole("link", { name: "Use in a market" }).click();
  await expect(page.getByText("Your draft is open, now with Event by date.")).toBeVisible();
  await expect(form.getField("Topic")).toHaveValue("");
  const spec = JSON.parse((await form.exportFile()).text);
  expect(spec).toMatchObject({ question: "Does the bridge open?", outcomes: ["No", "Yes"], oddsBps: [] });
});

test("early resolution follows the framework until it is chosen", async ({ app }) => {
  const form = new CreateForm(app);
  const expectChoice = async (framework: string, label: string) => {
    await form.getStepButton("Framework").click();
    await form.selectFramework(framework);
    await form.continueTo("Sources");
    await expect(app.getButton(label)).toHaveAttribute("aria-pressed", "true");
  };
  await app.open("/create");
  await form.fill();
  await expectChoice("Event by date", "As soon as it is decided");
  await expectChoice("Football statistics", "Only after the close");
  await app.getButton("Only after the close").click();
  await expectChoice("Event by date", "Only after the close");
});

test("outcomes left blank share the remaining odds", async ({ app, wallet: _, chain }) => {
  const form = new CreateForm(app);
  await app.open("/create");
  await app.connect();
  const outcomes = ["Pedri", "Lamine Yamal", "Raphinha"];
  await form.fill({
    question: "Who matters most?",
    outcomes,
    subjects: [],
    framework: "Weight of evidence",
    liquidity: "100",
  });
  await form.getStepButton("Odds").click();
  await form.getField("Pedri (%)").fill("99.5");
  await expect(app.page.getByRole("alert")).toContainText("each outcome must open at 1% or more");
  await form.getField("Pedri (%)").fill("half");
  await app.getButton("Continue").click();
  await expect(form.getField("Pedri (%)")).toBeFocused();
  await expect(form.getField("Pedri (%)")).toHaveAccessibleDescription(/"half" is not a percentage/);
  await form.getField("Pedri (%)").fill("50");
  await form.continueTo("Review");
  await expect(app.page.getByText("Pedri 50%, Lamine Yamal 25%, Raphinha 25%")).toBeVisible();
  const market = await form.submit();
  expect(await chain.getTerms(market)).toMatchObject({ outcomes, dossierSubjects: outcomes });
  expect(await chain.read("market", "reserves", market)).toEqual(
    [50, 100, 100].map((wholeUnits) => chain.toBaseUnits(wholeUnits)),
  );
});

test("each mistake is named at its field, and nothing can be signed until it is fixed", { tag: "@phone" }, async ({
  app,
}) => {
  const form = new CreateForm(app);
  await app.open("/create");
  await app.getButton("Continue").click();
  await expect(form.getField("Question")).toBeFocused();
  await expect(form.getField("Question")).toHaveAccessibleDescription("The question is empty.");
  await form.fill();

  await form.getStepButton("Question").click();
  await form.getField("Rules").fill("a");
  const remainingCount = Number.parseInt(await app.page.getByText(/^\d+ characters left$/).innerText(), 10);
  await form.getField("Rules").fill("a".repeat(1 + remainingCount));
  await expect(app.page.getByText("0 characters left", { exact: true })).toBeVisible();
  await expect(form.getField("Rules")).toHaveAttribute("aria-invalid", "false");
  await form.getField("Rules").fill(`${"a".repeat(1 + remainingCount)}日本語`);
  await expect(app.page.getByText("3 characters too many")).toBeVisible();
  await expect(form.getField("Rules")).toHaveAccessibleDescription(/The text is 3 characters too long/);
  await form.getStepButton("Sources").click();
  await form.getField("Would this URL count?").fill("stats.example/football/barcelona");
  await expect(app.page.getByText("Yes, this page would count")).toBeVisible();
  await form.getField("Would this URL count?").fill("https://stats.example.other.example/");
  await expect(app.page.getByText("No: it is not under any of the sources")).toBeVisible();
  await form.getField("Trading closes").fill("2020-01-01T12:00");
  await expect(form.getField("Trading closes")).toHaveAccessibleDescription(/Choose a closing time after/);
  await form.getStepButton("Odds").click();
  await form.getField("Liquidity").fill("1,000");
  await expect(form.getField("Liquidity")).toHaveAccessibleDescription(/could mean two amounts/);

  await form.getStepButton("Review").click();
  await expect(app.page.getByText("The market cannot be created yet.")).toBeVisible();
  await expect(app.getButton("Create market")).toHaveCount(0);
  await app.getButton("Go to Odds").click();
  await expect(form.getField("Liquidity")).toBeFocused();
});

test("copying a market under another framework keeps the draft that was open", async ({ app, wallet: _, chain }) => {
  const original = await chain.createMarket({ question: "Is Raphinha the best winger in Spain?", maxTurns: 120 });
  const form = new CreateForm(app);
  await app.open("/create");
  await app.connect();
  await form.getField("Question").fill("Who is the best winger in Spain?");
  await expect(app.page.getByRole("region", { name: "Similar markets" })).toContainText("Raphinha");
  await app.open("/create");
  await expect(form.getField("Question")).toHaveValue("Who is the best winger in Spain?");

  await app.open(`/market/${original}`);
  await app.page.getByRole("link", { name: "Copy under another framework" }).click();
  const rivalWarning = app.page.getByText(`will not be shown as a rival of market ${original}`);
  await form.selectFramework("Football statistics");
  await expect(rivalWarning).toContainText("it has the same framework");
  await form.selectFramework("Football market value");
  await expect(app.page.getByText("Your own values are kept")).toContainText("Turn limit: 50");
  await form.getStepButton("Sources").click();
  const closingTime = await form.getField("Trading closes").inputValue();
  await form.getField("Trading closes").fill(`${Number.parseInt(closingTime, 10) + 1}-06-01T12:00`);
  await expect(rivalWarning).toContainText("more than a week apart");
  await form.getField("Trading closes").fill(closingTime);
  await expect(rivalWarning).toBeHidden();
  await form.getStepButton("Review").click();
  const [terms, copy] = [await chain.getTerms(original), await chain.getTerms(await form.submit())];
  expect(copy.frameworkId).not.toBe(terms.frameworkId);
  expect({ ...copy, frameworkId: terms.frameworkId }).toEqual(terms);
  await expect(app.page.getByRole("region", { name: "Rival frameworks" })).toContainText("Football statistics");

  await app.open("/create");
  await expect(form.getField("Question")).toHaveValue("Who is the best winger in Spain?");
  await app.getButton("Drafts").click();
  await app.getButton("Start a new draft").click();
  await expect(form.getField("Question")).toHaveValue("");
  await app.getButton("Drafts").click();
  await app.getButton(/^Who is the best winger/).click();
  await expect(form.getField("Question")).toHaveValue("Who is the best winger in Spain?");
});

test.describe("in a time zone other than UTC", () => {
  test.use({ timezoneId: "America/New_York" });

  test("the exported file opens the same market from the command line, and imports unchanged", async ({
    app,
    chain,
    devnet,
  }) => {
    const form = new CreateForm(app);
    await app.open("/create");
    await form.fill({ question: "Is Mbappé worth it?" });
    await form.getStepButton("Sources").click();
    const year = new Date((await chain.getTimestamp()) * 1000).getUTCFullYear() + 1;
    await form.getField("Trading closes").fill("2030-03-10T02:30");
    await expect(form.getField("Trading closes")).toHaveAccessibleDescription(/the clocks skip it/);
    await form.getField("Trading closes").fill(`${year}-07-01T10:00`);
    const file = await form.exportFile();
    expect(JSON.parse(file.text).resolutionTime).toBe(`${year}-07-01T14:00:00Z`);

    const market = BigInt(await runConstrue(devnet, "market", "create", file.path));
    const terms = await chain.getTerms(market);
    expect(terms).toMatchObject({ question: "Is Mbappé worth it?", resolutionTime: Date.UTC(year, 6, 1, 14) / 1000 });
    expect(await chain.read<{ creator: Hex }>("market", "pool", market)).toMatchObject({ creator: FUNDER });

    await form.importFile("typo.json", file.text.replace("feeBps", "feeBPS"));
    await expect(app.page.getByRole("alert")).toContainText("typo.json was not imported: unknown field `feeBPS`");
    await form.importFile("windows.json", `\ufeff${file.text.replaceAll("\n", "\r\n")}`);
    await expect(app.page.getByText("Imported windows.json as a new draft.")).toBeVisible();
    expect(JSON.parse((await form.exportFile()).text)).toEqual(JSON.parse(file.text));
  });
});

test("pasted rules, sources and subjects are stored as the form lists them", async ({ app, wallet: _, chain }) => {
  const form = new CreateForm(app);
  await app.open("/create");
  await app.connect();
  await form.getField("Question").fill("\ufeffペドリは\u00a0MVPか？\u3000");
  await form.getField("Rules").fill("\nYes if\the wins.\u200b\r\n\r\nOtherwise No. ");
  await form.continueTo("Framework");
  await form.selectFramework("Football statistics");
  await form.continueTo("Sources");
  await expect(form.getStoredValues("subjects")).toHaveText(["The question"]);
  await form.getField("Subjects").fill('Raphinha, Pedri; "Paris, Texas"');
  await form.getField("Sources").fill("bbc.com/sport, Reuters");
  await expect(form.getField("Sources")).toHaveAccessibleDescription(/"Reuters" is not a web address/);
  await form.getField("Sources").fill("bbc.com/sport,");
  await app.getButton("@news-agencies").click();
  await expect(form.getStoredValues("sources")).toContainText(["https://bbc.com/sport", "https://reuters.com"]);

  await form
    .getField("Sources")
    .fill("a.example/x,b.example; (HTTP://Bücher.example/é?utm_source=x).\nwww.b.example c.example/quote?id=7");
  const sourceAllowlist = ["a.example/x", "b.example", "xn--bcher-kva.example/%C3%A9", "c.example/quote"].map(
    (source) => `https://${source}`,
  );
  const dossierSubjects = ["Raphinha", "Pedri", "Paris, Texas"];
  for (const step of ["Sources", "Review"] as const) {
    await form.getStepButton(step).click();
    await expect(form.getStoredValues("sources")).toHaveText(sourceAllowlist);
    await expect(form.getStoredValues("subjects")).toHaveText(dossierSubjects);
    await expect(app.page.getByText("cannot include ?id=7, so every page under https://c.example/quote")).toBeVisible();
  }
  await form.getStepButton("Odds").click();
  await form.getField("Liquidity").fill("２５０");
  await form.continueTo("Review");
  const market = await form.submit();
  expect(await chain.getTerms(market)).toMatchObject({
    question: "ペドリは MVPか？",
    criteria: "Yes if he wins.\n\nOtherwise No.",
    sourceAllowlist,
    dossierSubjects,
  });
  expect(await chain.read("market", "reserves", market)).toEqual([chain.toBaseUnits(250), chain.toBaseUnits(250)]);
});

test("typed odds follow an outcome that is renamed or moved, and a removal is reported", async ({ app }) => {
  const form = new CreateForm(app);
  await app.open("/create");
  await form.fill({ outcomes: ["Pedri", "Gavi", "Olmo"], subjects: [] });
  await form.getStepButton("Odds").click();
  await form.getField("Pedri (%)").fill("60");
  await form.getField("Gavi (%)").fill("30");
  await form.getStepButton("Question").click();
  await form.getField("Outcomes").fill("\nGavi\nOlmo");
  await expect(app.page.getByText("Pedri is no longer an outcome, so its 60% is not used.")).toBeVisible();
  await form.getField("Outcomes").fill("P. González\nGavi\nOlmo");
  await expect(app.page.getByText("P. González keeps the 60% that you gave Pedri.")).toBeVisible();
  await app.page.reload();
  await form.getStepButton("Odds").click();
  await expect(form.getField("P. González (%)")).toHaveValue("60");
  await form.getField("Gavi (%)").fill("25");
  await form.getStepButton("Question").click();
  await form.getField("Outcomes").fill("Olmo\nGavi\nP. González");
  await form.getStepButton("Review").click();
  await expect(app.page.getByText("Olmo 15%, Gavi 25%, P. González 60%")).toBeVisible();
});

test("a framework replaces an earlier one's defaults, and typed values only on request", async ({ app }) => {
  const form = new CreateForm(app);
  await app.open("/create");
  await form.fill();
  await form.getStepButton("Sources").click();
  await app.page.getByText("Advanced").click();
  await form.getField("Turn limit").fill("80");
  await form.getStepButton("Framework").click();
  await form.selectFramework("Football market value");
  await expect(app.page.getByText("Your own values are kept")).toContainText("Turn limit: 50");
  expect(JSON.parse((await form.exportFile()).text)).toMatchObject({
    maxTurns: 80,
    sourceAllowlist: expect.arrayContaining(["https://transfers.example"]),
  });
  await app.getButton("Use its suggestions").click();
  expect(JSON.parse((await form.exportFile()).text).maxTurns).toBe(50);
});

test("export and import reject a value that they cannot keep, and name its field", async ({ app }) => {
  const form = new CreateForm(app);
  const expectRejection = async (message: string) => {
    await app.getButton("Export").click();
    await expect(app.page.getByRole("alert").filter({ hasText: "was not exported" })).toContainText(message);
  };
  let downloadCount = 0;
  app.page.on("download", () => downloadCount++);
  await app.open("/create");
  await form.fill({ outcomes: ["Pedri", "Gavi", "Olmo"] });
  await form.getStepButton("Odds").click();
  await form.getField("Pedri (%)").fill("70.125");
  await form.getField("Gavi (%)").fill("20,5");
  await expectRejection('Opening odds of Pedri: "70.125" is not a percentage');
  await form.getField("Pedri (%)").fill("70");
  for (const fee of ["", "700"]) {
    await form.getField("Trading fee").fill(fee);
    await expectRejection(`Trading fee: "${fee}" is not a percentage`);
  }
  await form.getField("Trading fee").fill("1");
  await form.getStepButton("Sources").click();
  await app.page.getByText("Advanced").click();
  await form.getField("Turn limit").fill("many");
  await expectRejection("Turn limit: enter a whole number");
  await form.getField("Turn limit").fill("60");
  const spec = JSON.parse((await form.exportFile()).text);
  expect([spec.oddsBps, spec.feeBps, downloadCount]).toEqual([[7_000, 2_050, 950], 100, 1]);

  const cases = [
    [[3_000, 6_000], "add up to 90.00%"],
    [[3_000, 3_000, 4_000], "2 outcomes but 3 opening odds"],
  ] as const;
  for (const [oddsBps, cause] of cases) {
    await form.importFile("odds.json", JSON.stringify({ ...spec, outcomes: ["No", "Yes"], oddsBps }));
    await expect(app.page.getByRole("alert").filter({ hasText: "oddsBps is invalid" })).toContainText(cause);
  }
});

test("a draft stored by release 1 opens with every value", async ({ app, chain, devnet }) => {
  const form = new CreateForm(app);
  await app.open("/create");
  await form.getField("Question").fill("Any draft");
  await expect(form.preview).toContainText("Any draft");
  const { frameworkId, model } = await chain.getTerms(await chain.createMarket());
  const texts = {
    ...{ question: "Who?", criteria: "League play.", topic: "Football", framework: frameworkId, model },
    ...{ outcomes: "Pedri\nGavi\nOlmo", sources: "https://stats.example", subjects: "Pedri\nGavi" },
    ...{ closes: "2030-05-03T14:00", closesExactly: "0", disputeWindow: "7200", prefix: "d://", cliType: "6" },
    ...{ maxTurns: "70", maxTokens: "9000", liquidity: "250", fee: "2", suggestedSources: "", suggestedSubjects: "" },
    ...{ "odds:Gavi": "50", "odds:Yes": "62.5" },
  };
  for (const [kind, oddsBps] of [
    ["several", [2_500, 5_000, 2_500]],
    ["binary", [3_750, 6_250]],
  ] as const) {
    const stored = JSON.stringify({ version: 1, value: [{ id: 1, saved: 1, texts: { ...texts, kind } }] });
    await app.page.evaluate((stored) => {
      const key = Object.keys(localStorage).find((key) => key.startsWith("construe.marketDrafts."));
      localStorage.setItem(key ?? "", stored);
    }, stored);
    await app.open("/create");
    await expect(form.getField("Question")).toHaveValue("Who?");
    const file = await form.exportFile();
    expect(JSON.parse(file.text)).toMatchObject({
      ...{ criteria: "League play.", topic: "Football", frameworkId, model, oddsBps, liquidity: "250", feeBps: 200 },
      ...{ sourceAllowlist: ["https://stats.example"], dossierSubjects: ["Pedri", "Gavi"], dossierPathPrefix: "d://" },
      ...{ resolutionTime: "2030-05-03T14:00:00Z", disputeWindow: 7_200, maxTurns: 70, maxTokens: 9_000 },
      researchDelay: DAY,
    });
    expect(await runConstrue(devnet, "market", "create", file.path, "--dry-run")).toContain("liquidity 250");
  }
});
