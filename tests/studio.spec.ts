import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { type Hex, sha256, toBytes } from "viem";
import { type App, expect, test, YES } from "./support";
import { CreateForm } from "./support/create";
import { runConstrue } from "./support/devnet";

const PINATA_URL = "https://uploads.pinata.cloud/v3/files";
const OTHER_CID = "Qmf412jQZiuVUtdgnB36FXFX7xg5V6KEbSJ4dpQuhkLyfD";

const getChecks = (app: App) => app.page.getByRole("complementary", { name: "Checks" });
const getDisplayedId = (app: App) => getChecks(app).locator("code").getAttribute("title") as Promise<Hex>;
const getEditor = (app: App, path: string) => app.page.getByRole("textbox", { name: path });

async function editFile(app: App, path: string, transform: (text: string) => string): Promise<void> {
  await app.page.getByRole("group", { name: "Files" }).getByRole("button", { name: path }).click();
  await getEditor(app, path).fill(transform(await getEditor(app, path).inputValue()));
}

/** Names the draft after the test, so that no two tests publish the same bytes. */
async function renameDraft(app: App, from = "My framework"): Promise<string> {
  const name = `Draft ${test.info().testId.slice(-8)} ${test.info().repeatEachIndex}`;
  await editFile(app, "manifest.json", (text) => text.replace(from, name));
  await expect(getChecks(app)).toContainText(name);
  return name;
}

async function downloadArchive(app: App): Promise<Buffer> {
  const [file] = await Promise.all([app.page.waitForEvent("download"), app.getButton("Download").click()]);
  return readFileSync(await file.path());
}

test("a framework is written, pinned, published and used in a market", { tag: "@phone" }, async ({
  app,
  wallet,
  chain,
  devnet,
}) => {
  await app.open("/studio");
  await app.connect();
  const name = await renameDraft(app);
  await editFile(app, "judge.md", (text) => `${text}\nCaptaincy <em>counts</em> double.\n`);
  await app.open("/studio");
  await expect(getEditor(app, "judge.md")).toHaveValue(/Captaincy/);
  const [id, tarball] = [await getDisplayedId(app), await downloadArchive(app)];
  expect(sha256(tarball)).toBe(id);

  await app.getButton("Publish").click();
  await app.page.getByLabel("Pin", { exact: true }).selectOption("My Kubo node");
  await app.getButton("Continue").click();
  await expect(app.reviewDialog).toContainText("Fetched back and checked");
  await expect(app.reviewDialog).toContainText("Permanent. An edit makes a new framework.");
  await app.confirm();

  await expect(app.page.getByRole("heading", { level: 1 })).toHaveText(name);
  await expect(app.page.getByText("Captaincy <em>counts</em> double.")).toBeVisible();
  expect(Buffer.from(toBytes(await chain.read<Hex>("registry", "tarballOf", id)))).toEqual(tarball);
  expect(await chain.read("registry", "listing", id)).toMatchObject({ name, author: wallet.address });
  const [uri] = await chain.read<[string, Hex]>("registry", "notes", id);
  const pinned = await fetch(`${devnet.gateway}/ipfs/${uri.replace("ipfs://", "")}`);
  expect(Buffer.from(await pinned.arrayBuffer())).toEqual(tarball);

  await app.page.getByRole("link", { name: "Use in a market" }).click();
  const form = new CreateForm(app);
  await expect(form.preview).toContainText(name);
  await form.fill({ framework: name });
  expect((await chain.getTerms(await form.submit())).frameworkId).toBe(id);
});

test("a fork names its parent, and both the studio and its page show what changed", async ({ app, wallet: _ }) => {
  await app.open("/frameworks");
  await app.connect();
  await app.page.getByRole("link", { name: "Football market value" }).click();
  await app.page.getByRole("link", { name: "Fork" }).click();
  await expect(app.page.getByText("Forked from Football market value")).toBeVisible();
  await editFile(app, "judge.md", (text) => text.replace("last six months", "last two years"));
  await app.getButton("Compare").click();
  await expect(app.page.locator("del").first()).toContainText("last six months");
  await expect(app.page.locator("ins").first()).toContainText("last two years");

  await app.getButton("Publish").click();
  await app.getButton("Continue").click();
  await app.confirm();
  // It kept its parent's name, so its id must be shown to distinguish it.
  await expect(app.page.getByRole("heading", { level: 1 })).toHaveText(/^Football market value \(0x.+\)$/);
  await expect(app.page.getByRole("link", { name: "Football market value", exact: true })).toBeVisible();
  await app.getButton("Changes").click();
  await expect(app.page.locator("ins").first()).toContainText("last two years");
});

test("a problem leads to its line, and stops publishing", { tag: "@phone" }, async ({ app }) => {
  await app.open("/studio");
  await editFile(app, "schemas/dossierV1.json", (text) => text.replace('"minLength": 8', '"pattern": "^e"'));
  await editFile(app, "judge.md", (text) => text + "x".repeat(5_000));
  await expect(getChecks(app).getByRole("status")).toHaveText("2 problems");
  await expect(getChecks(app)).toContainText("characters too many");
  await editFile(app, "manifest.json", (text) => text.replace('"maxTurns": 50', '"maxTurns": 5'));
  await expect(getChecks(app)).toContainText("no market can use these defaults. The researcher's turn limit");
  await expect(app.getButton("Fix the problems to publish")).toBeDisabled();

  await app.getButton(/^schemas\/dossierV1\.json:25: unknown field `pattern`/).click();
  const getSelectedText = (area: HTMLTextAreaElement) =>
    area.value.slice(area.selectionStart, area.selectionEnd).trim();
  await expect.poll(() => getEditor(app, "schemas/dossierV1.json").evaluate(getSelectedText)).toBe('"pattern": "^e",');
});

test("an archive from another packer shows its own hash, and repacks to the command line's id", async ({
  app,
  devnet,
}) => {
  const directory = "frameworks/weight-of-evidence-v1";
  const buffer = execFileSync("tar", ["-cz", directory]);
  const importArchive = (name: string, buffer: Buffer) =>
    app.page.getByLabel("Import").setInputFiles({ name, mimeType: "application/gzip", buffer });
  await app.open("/studio");
  const name = await renameDraft(app);
  await importArchive("cut.tar.gz", buffer.subarray(0, 200));
  await expect(app.page.getByRole("alert")).toContainText("cut.tar.gz was not imported: the gzip data is damaged");
  await expect(getChecks(app)).toContainText(name);

  await importArchive("theirs.tar.gz", buffer);
  await expect(app.page.getByText(`whose SHA-256 is ${sha256(buffer)}. It is not canonical`)).toBeVisible();
  expect(sha256(await downloadArchive(app))).toBe(
    JSON.parse(await runConstrue(devnet, "framework", "check", directory, "--json")).id,
  );
  await expect(app.page.getByRole("link", { name: "Published. Open it" })).toBeVisible();
  await app.getButton("Drafts").click();
  await expect(app.getButton(new RegExp(`^${name}`))).toBeVisible();
});

test("a pasted dossier and answer go through the harness", async ({ app }) => {
  await app.open("/studio?tab=try");
  const result = app.page.getByRole("region", { name: "Result" });
  const replaceInField = async (label: string, from: string, to: string) => {
    const field = app.page.getByLabel(label, { exact: true });
    await field.fill((await field.inputValue()).replace(from, to));
  };
  await expect(result).toContainText("Verdict: Yes, with 72% confidence.");
  await expect(result).toContainText("e1 | tier 1 | Pedri | stats.example | Pedri played 92%");
  await replaceInField("Answer", "7200", "5200");
  await expect(result).toContainText("The judge said Yes at 52%. Under 55%, that names no outcome.");
  await replaceInField("Answer", "92%", "99%");
  await expect(result).toContainText("The judge's quote is not in any entry that it cited.");
  await replaceInField("Dossier", "Pedri played 92% of league minutes, the most in the squad.", "Good.");
  await expect(result).toContainText("dossier.entries[0].text has 5 where minLength is 8");
  await replaceInField("Dossier", "stats.example", "forum.example");
  await expect(result).toContainText("at entry 1. An entry comes from a source that the market does not allow.");
});

test("nothing is signed when a pinning service reports another CID, and its key is not kept", async ({
  app,
  wallet,
}) => {
  const keys: (string | undefined)[] = [];
  await app.page.route(PINATA_URL, (route) => {
    keys.push(route.request().headers().authorization);
    return route.fulfill({ json: { data: { cid: OTHER_CID } }, headers: { "access-control-allow-origin": "*" } });
  });
  await app.open("/studio");
  await app.connect();
  await renameDraft(app);
  await app.getButton("Publish").click();
  await app.page.getByLabel("Pin", { exact: true }).selectOption("Pinata");
  await app.page.getByLabel("Pinata key").fill("made-up-key");
  await app.getButton("Continue").click();

  await expect(app.page.getByRole("alert")).toContainText(`stored the file as ${OTHER_CID}, but its CID is bafkrei`);
  expect(keys).toEqual(["Bearer made-up-key"]);
  expect(wallet.getRequestParams("eth_sendTransaction")).toHaveLength(0);
  expect(await app.page.evaluate(() => JSON.stringify([localStorage, sessionStorage]))).not.toContain("made-up-key");
});

test("drafts of one name show how they differ, and a pin that hangs does not block No pin", async ({
  app,
  wallet: _,
}) => {
  await app.page.route(PINATA_URL, () => {});
  await app.open("/studio");
  await app.connect();
  await editFile(app, "judge.md", (text) => `${text}\nGoals count double.\n`);
  await app.getButton("Drafts").click();
  await app.getButton("Start a new draft").click();
  await editFile(app, "judge.md", (text) => `${text}\nAssists count double.\n`);
  await app.getButton("Drafts").click();
  await expect(app.page.getByRole("dialog").getByRole("listitem")).toContainText([/Open now.*Assists/s, "Goals"]);
  await app.page.keyboard.press("Escape");

  await app.getButton("Publish").click();
  await app.page.getByLabel("Pin", { exact: true }).selectOption("Pinata");
  await app.page.getByLabel("Pinata key").fill("made-up-key");
  await app.getButton("Continue").click();
  await expect(app.page.getByText("Pinning, then fetching it back")).toBeVisible();
  await app.page.getByLabel("Pin", { exact: true }).selectOption("No pin");
  await app.getButton("Continue").click();
  await expect(app.reviewDialog).toContainText("PinNone");
});

test.describe("on a chain of its own", () => {
  test.use({ devnetOptions: { perTest: true } });

  test("frameworks are ranked by the money at stake, with their void rates", async ({ app, chain }) => {
    const frameworks = await chain.read<{ id: Hex; name: string }[]>("registry", "list", 0n, 10n);
    const frameworkId = frameworks.find(({ name }) => name === "Weight of evidence")?.id;
    const [judged, voided] = [
      await chain.createMarket(),
      await chain.createMarket({ dossierSubjects: ["Unknown A", "Unknown B"] }),
    ];
    await chain.judgeMarket(judged);
    await chain.skipTo((await chain.getTerms(voided)).resolutionTime + 31 * 86_400);
    await chain.buy(await chain.createMarket({ frameworkId }, 200), YES, 50);

    await app.open("/frameworks");
    const getCells = (row: number) => app.page.locator("tbody tr").nth(row).locator("td");
    await expect(getCells(0)).toHaveText([
      /Weight of evidence/,
      /^250 /,
      /^50 /,
      "1",
      "No results yet",
      "No results yet",
    ]);
    await expect(getCells(1)).toHaveText([/Football statistics/, /^0 /, /^0 /, "2", "50% (1 of 2)", "0% (0 of 1)"]);
  });
});
