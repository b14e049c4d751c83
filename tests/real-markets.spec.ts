import { spawn } from "node:child_process";
import { expect, test, YES } from "./support";
import { Audit } from "./support/audit";
import { CreateForm } from "./support/create";
import { CONSTRUE_BIN, EXECUTOR_KEY, stopProcess } from "./support/devnet";
import { MarketPage } from "./support/market";
import { buildPdf, type MockPage, startMockServer } from "./support/mock-server";

const FIGURE = "96.4";
const HTML = { "content-type": "text/html" };

/** As pasted from a web page: CRLF, curly quotes, no-break spaces and a zero-width space. */
const LONG_RULES = [
  "This market will resolve to “Yes” if Skarn Line’s share of on-time sailings for 2026, as first published, is 95% or more.\u200b Otherwise, this market will resolve to “No”.",
  "A sailing is on time if it arrives no more than ten\u00a0minutes after the time in the timetable that was in force on the day. Cancelled sailings count as late, unless a harbour master closed either port for the whole of the scheduled crossing.",
  "Only scheduled passenger sailings count. Freight-only crossings, charters, sea trials and repositioning voyages do not count, whether or not they carried members of the public.",
  "If the figure is published with more than one decimal place, it will not be rounded. If it is published only by route or by quarter, the figure for the whole year and network will be the mean of those, weighted by the number of sailings.",
  "Revisions made after the first publication will not be considered, unless the publisher withdraws the figure as a clerical error within seven days, in which case the corrected figure will be used.",
  "If Skarn Line is renamed, sold or merged, this market will apply to whichever company runs its routes on December 31, 2026, 11:59 PM ET. If its routes are split among several companies, it will apply to the one that runs the most sailings.",
  "An announcement, forecast or target will not qualify. A figure quoted in an advertisement, or by an employee who does not speak for the company, will not qualify unless the resolution source repeats it.",
  "If no figure has been published by the close of this market, it will resolve according to the latest figure for a period of at least nine months of 2026. If there is no such figure either, it will resolve to “No”.",
  "A change in how punctuality is measured will not affect this market, so long as a figure under the earlier method is published or can be read directly from the published tables.",
  "The primary resolution source for this market will be the official statistics of the ferry regulator, however a consensus of credible reporting may also be used.",
].join("\r\n\r\n");

/** A page whose text is スカーン線の定時運航率は96.4%でした。 */
const SHIFT_JIS_PAGE = Buffer.from(
  "PGh0bWw+PGhlYWQ+PHRpdGxlPolejXGOwJDRPC90aXRsZT48L2hlYWQ+PGJvZHk+PHA+g1iDSoFbg5OQ/ILMkuiOnolejXGXpoLNOTYuNCWCxYK1gr2BQjwvcD48L2JvZHk+PC9odG1sPg==",
  "base64",
);

function redirectToWww(host: string, page: MockPage): Record<string, MockPage> {
  return { [host]: { status: 301, headers: { location: `https://www.${host}/` } }, [`www.${host}`]: page };
}

const PAGES: Record<string, MockPage> = {
  ...redirectToWww("ferries.example", {
    headers: HTML,
    body: "<h1>Punctuality</h1><table><tr><th>Operator<th>Year<th>On time<tr><td rowspan=2>Skarn Line<td>2025<td>81.0%<tr><td>2026<td>96.4%</table>",
  }),
  ...redirectToWww("kaiji.example", {
    headers: { "content-type": "text/html; charset=Shift_JIS" },
    body: SHIFT_JIS_PAGE,
  }),
  ...redirectToWww("ports.example", {
    headers: HTML,
    body: '<h1>Reports of the ports authority</h1><ul><li><a href="/2026.pdf">Punctuality report</a></ul>',
  }),
  "www.ports.example/2026.pdf": {
    headers: { "content-type": "application/pdf" },
    body: buildPdf("In 2026 Skarn Line ran 96.4% of sailings on time."),
  },
};

const MARKETS = [
  {
    name: "long rules, decided by a table",
    question: "Skarn Line at least 95% on time in 2026? ",
    rules: LONG_RULES,
    source: "Ferries.example,",
    evidence: /Skarn Line.*2026.*96\.4%/,
  },
  {
    name: "a Japanese question, decided by a page in Shift_JIS",
    question: "スカーン線の2026年の定時運航率は95%以上になるか？",
    rules: "公表された定時運航率が95%以上であれば「Yes」とする。",
    source: "kaiji.example",
    evidence: /定時運航率は96\.4%でした/,
  },
  {
    name: "a question decided by a PDF",
    question: "Will the ports authority find Skarn Line over 95% on time?",
    rules: "Its annual report decides.",
    source: "ports.example/?utm_source=newsletter",
    evidence: /ran 96\.4% of sailings on time/,
  },
];

test.use({ devnetOptions: { token: 6, args: ["--backend", "operator", "--executors", "1", "--external"] } });

for (const { name, question, rules, source, evidence } of MARKETS) {
  test(`the real agents resolve ${name}`, async ({ createTrader, chain, devnet }) => {
    expect(LONG_RULES.length).toBeGreaterThan(2000);
    using mockServer = await startMockServer(PAGES, FIGURE);
    const { app } = await createTrader("/create");
    const form = new CreateForm(app);
    await form.getField("Question").fill(question);
    await form.getField("Rules").fill(rules);
    await form.continueTo("Framework");
    await form.selectFramework("Event by date");
    await form.continueTo("Sources");
    await form.getField("Sources").fill(source);
    await form.continueTo("Odds");
    await form.continueTo("Review");
    const id = await form.submit();
    const stored = rules.replaceAll("\r", "").replace("\u200b", "").replace("\u00a0", " ");
    expect(await chain.getTerms(id)).toMatchObject({ question: question.trim(), criteria: stored });

    const buyer = await createTrader(`/market/${id}`);
    const market = new MarketPage(buyer.app);
    await market.buy("Yes", "20");
    const { shares } = await chain.read<{ shares: bigint[] }>("market", "holding", id, buyer.wallet.address);
    await chain.skipToNextRound(id);
    await buyer.app.getButton("Start resolution").click();
    await buyer.app.confirm();

    const locationFlags = [
      "--deployments",
      `${devnet.rpc}/deployments.json`,
      "--state",
      test.info().outputPath("state"),
    ];
    const serviceFlags = ["--model-url", `${mockServer.url}/v1`, "--source-mirror", mockServer.url];
    const env = { CONSTRUE_PRIVATE_KEY: EXECUTOR_KEY };
    const daemon = spawn(CONSTRUE_BIN, ["resolve", ...locationFlags, ...serviceFlags], { stdio: "inherit", env });
    try {
      await expect(market.verdict).toContainText("Proposed: Yes.", { timeout: 60_000 });
    } finally {
      await stopProcess(daemon);
    }
    await expect(new Audit(buyer.app.page).headline).toContainText(/Verified.* 0 failed/);
    await market.openTab("Evidence");
    await expect(buyer.app.page.locator(".dossier mark")).toContainText(evidence);
    await buyer.app.page.screenshot({ path: test.info().outputPath("verdict.png"), fullPage: true });

    await chain.skipDisputeWindow(id);
    const initialBalance = await chain.getBalance(buyer.wallet.address);
    await buyer.app.page.getByRole("button", { name: /^Claim \d/ }).click();
    await buyer.app.confirm();
    const bounty = await chain.read<bigint>("market", "BOUNTY");
    expect(await chain.getBalance(buyer.wallet.address), "winnings and bounty").toBe(
      initialBalance + shares[YES] + bounty,
    );
  });
}
