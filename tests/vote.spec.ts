import { type Address, encodeFunctionData, parseAbi, parseEther } from "viem";
import { type Chain, DAY, expect, NO, test } from "./support";
import { App } from "./support/app";
import { Audit } from "./support/audit";
import { CourtPage, judgeOnFalseEvidence, overturnVerdict } from "./support/court";
import { getDefinition, MarketPage } from "./support/market";

const VOTE_TOKEN_ABI = parseAbi(["function mint(address to, uint256 amount)"]);

async function mintVotes(chain: Chain, voter: Address, votes: number): Promise<void> {
  const data = encodeFunctionData({ abi: VOTE_TOKEN_ABI, functionName: "mint", args: [voter, parseEther(`${votes}`)] });
  await chain.send(await chain.read("vote", "TOKEN"), data);
  await chain.skipTo((await chain.getTimestamp()) + 2);
}

/** Creates a market whose verdict the court has changed from No to Yes, so that a vote can be called. */
async function createDisputedMarket(chain: Chain): Promise<bigint> {
  const id = await chain.createMarket();
  await judgeOnFalseEvidence(chain, id);
  await overturnVerdict(chain, id);
  await chain.skipTo((await chain.getTimestamp()) + 2);
  return id;
}

test("a ballot sealed on one device is revealed on another, and carries", async ({
  createTrader,
  chain,
  browser,
  devnet,
}) => {
  const { app, wallet } = await createTrader("/");
  await mintVotes(chain, wallet.address, 5_000);
  const id = await createDisputedMarket(chain);
  const court = new CourtPage(app);
  await app.open(`/market/${id}/dispute`);
  await expect(getDefinition(court.getSection("Call a vote"), "Bond")).toHaveText("80.00 RITUAL");
  await court.getField("Message to voters").fill("The sources cannot settle this.");
  await court.clickAndConfirm("Review the call");

  await expect(app.page.getByRole("list", { name: "Messages" })).toContainText("The sources cannot settle this.");
  await expect(getDefinition(court.getSection("Your ballot"), "Your weight")).toHaveText("5,000.00");
  await court.getField("Your vote").selectOption({ label: "Unresolvable" });
  await court.clickAndConfirm("Seal my vote");
  await expect(court.getSection("Your ballot")).toContainText(/Sealed for Unresolvable.*only if you reveal it/);
  await app.getButton("Skip to next deadline").click();
  await expect(app.getButton("Reveal my vote")).toBeVisible();

  const otherDevice = await browser.newContext();
  const otherApp = new App(await otherDevice.newPage(), devnet);
  await wallet.inject(otherApp.page);
  await otherApp.open("/portfolio");
  await otherApp.connect();
  await otherApp.page.getByRole("link", { name: "Reveal your vote" }).click();
  await new CourtPage(otherApp).clickAndConfirm("Reveal my vote");
  await expect(otherApp.page.getByText("Counted for Unresolvable")).toBeVisible();
  await otherDevice.close();

  await app.getButton("Skip to next deadline").click();
  await expect(court.getSection("Vote")).toContainText("The vote carried: Unresolvable");
  await expect(getDefinition(court.getSection("Vote"), "The result that stands")).toHaveText("Unresolvable");
  await expect(getDefinition(court.getSection("Vote"), "Before the vote")).toHaveText("Yes");
  await app.open("/portfolio");
  await app.page.getByRole("link", { name: "Close the vote" }).click();
  await court.clickAndConfirm("Close the vote");
  expect(await chain.read("court", "owed", wallet.address)).toBe(chain.toBaseUnits(80));
  await app.open(`/market/${id}`);
  await expect(new MarketPage(app).verdict).toContainText("Unresolvable. Final.");
  await app.open(`/market/${id}/verify`);
  await expect(new Audit(app.page).headline).toContainText(/Verified.* 0 failed/);
  await expect(new Audit(app.page).getCheck("Disputes")).toContainText("The change that the vote carried");
});

test("tokens acquired after creation cannot vote, and a vote with no ballots keeps the ruling", async ({
  createTrader,
  chain,
}) => {
  const id = await createDisputedMarket(chain);
  await chain.write("court", "callVote", [id, `Outcome ${NO} was right.`], chain.toBaseUnits(80));
  const { app, wallet } = await createTrader("/");
  await mintVotes(chain, wallet.address, 1_000_000);
  const court = new CourtPage(app);
  await app.open(`/market/${id}/dispute`);
  await expect(court.getSection("Your ballot")).toContainText("before the market was created");
  await expect(app.getButton("Seal my vote")).toBeHidden();

  await chain.skipTo((await chain.getTimestamp()) + 5 * DAY + 1);
  await expect(court.getSection("Vote")).toContainText("The vote failed, and the result stands");
  await court.clickAndConfirm("Close the vote");
  await app.open(`/market/${id}`);
  await expect(new MarketPage(app).verdict).toContainText("Resolved: Yes.");
});

test("a demo account seals a ballot, reveals it, and restores the verdict", async ({ app, chain, devnet }) => {
  await mintVotes(chain, devnet.deployment.devnet.accounts[0].address, 10_000_000);
  const id = await createDisputedMarket(chain);
  await chain.write("court", "callVote", [id, `Outcome ${NO} was right.`], chain.toBaseUnits(80));
  const court = new CourtPage(app);
  await app.open(`/market/${id}/dispute`);
  await app.connect(devnet.deployment.devnet.accounts[0].name);
  await court.getField("Your vote").selectOption({ label: "No" });
  await court.clickAndConfirm("Seal my vote");
  await expect(court.getSection("Your ballot")).toContainText("Sealed");

  // Without the stored secret, the reveal depends on a second signature that equals the first.
  await app.page.evaluate(() => {
    for (const key of Object.keys(localStorage)) if (key.includes("ballot")) localStorage.removeItem(key);
  });
  await app.open(`/market/${id}/dispute`);
  await app.getButton("Show my vote").click();
  await expect(court.getSection("Your ballot")).toContainText("Sealed for No");
  await app.getButton("Skip to next deadline").click();
  await court.clickAndConfirm("Reveal my vote");
  await expect(app.page.getByText("Counted for No")).toBeVisible();

  await app.getButton("Skip to next deadline").click();
  await court.clickAndConfirm("Close the vote");
  await app.open(`/market/${id}`);
  const { verdict } = new MarketPage(app);
  await expect(verdict).toContainText(/Resolved: No.*A vote then restored the verdict, No/s);
  await expect(verdict).not.toContainText(/overturned|court's reasons/);
});

test("every message can be reached, and a typed one survives connecting a wallet", async ({ app, chain, devnet }) => {
  const id = await createDisputedMarket(chain);
  await chain.write("court", "callVote", [id, "The first message."], chain.toBaseUnits(80));
  for (let number = 2; number <= 22; number++) await chain.write("vote", "post", [id, `Message ${number}.`]);
  const [court, messages] = [new CourtPage(app), app.page.getByRole("list", { name: "Messages" })];
  await app.open(`/market/${id}/dispute`);
  await expect(messages.getByRole("listitem")).toHaveCount(20);
  await app.getButton("Older messages").click();
  await expect(messages.getByRole("listitem")).toContainText(["The first message.", "Message 2."]);

  await court.getField("Message to voters").fill("Typed before connecting.");
  await app.connect(devnet.deployment.devnet.accounts[0].name);
  await court.clickAndConfirm("Post");
  await expect(messages.getByRole("listitem").last()).toContainText("Typed before connecting.");
  await expect(court.getField("Message to voters")).toHaveValue("");
});
