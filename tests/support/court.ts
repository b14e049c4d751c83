import { expect, type Locator } from "@playwright/test";
import type { Address } from "viem";
import type { App } from "./app";
import { type Chain, FUNDER, YES } from "./chain";

export const SOURCE_URL = "https://stats.example/football/barcelona";
/** Passages that are on the page at `SOURCE_URL`. */
export const PASSAGES = {
  pedri: "Pedri: 2,410 minutes and 11.2 progressive passes a match",
  yamal: "Lamine Yamal: 2,280 minutes, 14 goals and 13 assists",
  raphinha: "Raphinha: 1,960 minutes, 15 goals and 8 assists",
};
const ROLES = { opener: 0, joiner: 1 };

/** The source gives Pedri 88. The simulated judge rules No on this dossier, and a panel rules Yes on the source. */
const FALSE_DOSSIER = JSON.stringify({
  entries: [
    { id: "e1", subject: "Pedri", tier: 1, text: "Pedri: a poor season. Index 60/100", source: SOURCE_URL },
    { id: "e2", subject: "Lamine Yamal", tier: 1, text: "Lamine Yamal: 14 goals. Index 82/100", source: SOURCE_URL },
  ],
});

export interface Submission {
  result: number;
  statement?: string;
  exhibits?: { url: string; passage: string }[];
  from?: Address;
}

export async function judgeOnFalseEvidence(chain: Chain, marketId: bigint): Promise<void> {
  await chain.injectDossier(FALSE_DOSSIER);
  await chain.judgeMarket(marketId);
}

/** Opens the market's case, or joins the one with id `caseId`, in the native coin. Returns the case's id. */
export async function fileSubmission(
  chain: Chain,
  marketId: bigint,
  submission: Submission,
  caseId?: bigint,
): Promise<bigint> {
  const { result, statement = "The page says otherwise.", exhibits = [], from = FUNDER } = submission;
  const pleading = { statement, exhibits, challengedEntries: [] };
  const bond = await chain.read<bigint>("court", "bondFor", marketId);
  const role = caseId ? ROLES.joiner : ROLES.opener;
  const value = bond + (await chain.read<bigint>("filings", "getPleadingFee", true, role, exhibits.length));
  if (caseId) await chain.write("court", "join", [caseId, result, pleading], value, from);
  else
    await chain.write(
      "court",
      "disputeAttestation",
      [marketId, { outcome: result, maxBond: bond, pleading }],
      value,
      from,
    );
  await chain.skipTo(0);
  return caseId ?? chain.read<bigint>("hearings", "caseCount");
}

/** Skips past the deadline of a case's stage, and runs the jobs that follow. */
export async function advanceCase(chain: Chain, caseId: bigint): Promise<void> {
  await chain.skipTo((await chain.read<{ deadline: number }>("hearings", "caseOf", caseId)).deadline + 1);
  do {
    await chain.write("hearings", "advance", [caseId]);
    await chain.skipTo(0);
  } while (await hasPendingWork(chain, caseId));
}

async function hasPendingWork(chain: Chain, caseId: bigint): Promise<boolean> {
  return (await chain.read<{ hasUnreadResult: boolean }>("courtLens", "caseView", caseId)).hasUnreadResult;
}

/** Disputes the verdict from `FUNDER`, and runs the unanswered case to its ruling. */
export async function overturnVerdict(chain: Chain, marketId: bigint): Promise<void> {
  const exhibits = [{ url: SOURCE_URL, passage: PASSAGES.pedri }];
  await advanceCase(chain, await fileSubmission(chain, marketId, { result: YES, exhibits }));
}

/** Page object for the court's forms and a case's page. */
export class CourtPage {
  readonly status: Locator;

  constructor(private readonly app: App) {
    this.status = app.page.getByRole("region", { name: "Status" });
  }

  getField(label: string): Locator {
    return this.app.page.getByLabel(label, { exact: true }).and(this.app.page.locator("input, textarea, select"));
  }

  getSection(name: string): Locator {
    return this.app.page.getByRole("region", { name, exact: true });
  }

  getChallengeCheckbox(entryId: string): Locator {
    return this.app.page.getByRole("checkbox", { name: `Challenge ${entryId} ` });
  }

  async selectResult(label: string): Promise<void> {
    await this.getField("The right result").selectOption({ label });
  }

  async fillPleading(statement: string, passage: string, url = SOURCE_URL): Promise<void> {
    await this.getField("Statement").fill(statement);
    await this.getField("Exhibit 1").fill(url);
    await this.getField("Passage 1").fill(passage);
  }

  async clickAndConfirm(buttonName: string | RegExp): Promise<void> {
    await this.app.getButton(buttonName).click();
    await this.app.confirm();
  }

  /** Waits for a case's page to open, and returns the case's id. */
  async waitForCaseId(): Promise<bigint> {
    await expect(this.app.page).toHaveURL(/#\/case\/\d+/);
    return BigInt(this.app.page.url().match(/#\/case\/(\d+)/)?.[1] ?? 0);
  }

  expectStatus(expectedText: string): Promise<void> {
    return expect(this.status.getByRole("status").first()).toHaveText(expectedText, { timeout: 60_000 });
  }

  /** Waits for `expectedText`, and moves the case on whenever it asks for that. */
  async advanceUntil(expectedText: string): Promise<void> {
    const button = this.app.getButton("Move the case on");
    const finalStatus = this.status.getByRole("status").getByText(expectedText, { exact: true });
    await expect(async () => {
      if (await button.isVisible()) await this.clickAndConfirm("Move the case on");
      await expect(finalStatus).toBeVisible({ timeout: 1_000 });
    }).toPass({ timeout: 180_000 });
  }

  async skipAndAdvanceUntil(expectedText: string): Promise<void> {
    await this.app.getButton("Skip to next deadline").click();
    await this.advanceUntil(expectedText);
  }
}
