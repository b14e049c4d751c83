import { keccak256, toBytes } from "viem";
import { expect, test, YES } from "./support";
import { Audit } from "./support/audit";
import { EXECUTOR_KEY, runConstrue, runConstrueWithKey } from "./support/devnet";
import { formatAmount, MarketPage } from "./support/market";

/** `make real-model` sets this. Otherwise the test uses the devnet's scripted model. */
const REAL_MODEL_URL = process.env.CONSTRUE_TEST_MODEL_URL;

const MODEL = "real";
const MODEL_FLAGS = REAL_MODEL_URL ? ["--model-url", REAL_MODEL_URL, "--model", MODEL, "--constrained"] : [];

test.use({ devnetOptions: { token: 6, args: ["--backend", "operator", ...MODEL_FLAGS] } });

test("three executors resolve a market on a plain anvil, in a 6-decimal token", async ({ createTrader, chain }) => {
  const timeoutMs = REAL_MODEL_URL ? 7_200_000 : 60_000;
  test.setTimeout(timeoutMs + 120_000);
  const id = await chain.createMarket({
    sourceAllowlist: ["https://stats.example/football/barcelona"],
    ...(REAL_MODEL_URL && { model: MODEL }),
  });
  const { app, wallet } = await createTrader(`/market/${id}`);
  const market = new MarketPage(app);
  await market.buy("Yes", "100");
  const { shares } = await chain.read<{ shares: bigint[] }>("market", "holding", id, wallet.address);
  await chain.skipToNextRound(id);
  await app.getButton("Start resolution").click();
  await app.confirm();

  await expect(market.verdict).toContainText(REAL_MODEL_URL ? "Proposed:" : "Proposed: Yes.", { timeout: timeoutMs });
  await expect(new Audit(app.page).headline).toContainText(/Verified.* 0 failed/);
  await market.openTab("Evidence");
  await expect(app.page.locator(".dossier").first(), "a passage from the page").toContainText("/100");
  const report = app.page.getByRole("group", { name: "Researcher 1's report" });
  await report.getByText("Researcher 1's report").click();
  await expect(report).toContainText("football/barcelona");
  await app.page.screenshot({ path: test.info().outputPath("verdict.png"), fullPage: true });

  await chain.skipDisputeWindow(id);
  const { outcome } = await chain.read<{ outcome: number }>("resolver", "resolution", id);
  const payout = outcome === YES ? shares[YES] : outcome === 255 ? chain.toBaseUnits(100) : 0n;
  const initialBalance = await chain.getBalance(wallet.address);
  const expectedClaim = payout + (await chain.read<bigint>("market", "BOUNTY"));
  await app.getButton(`Claim ${formatAmount(expectedClaim, 6)} DEMO`).click();
  await app.confirm();
  expect(await chain.getBalance(wallet.address), "the payout and the bounty").toBe(initialBalance + expectedClaim);
});

test("the rules follow the executors and models on chain, and warn once one party is trusted", async ({
  createTrader,
  chain,
  devnet,
}) => {
  const { app } = await createTrader(`/market/${await chain.createMarket()}`);
  const [market, rules] = [new MarketPage(app), app.page.locator(".rules")];
  await market.openTab("Terms");
  await expect(rules).toContainText("No single executor can decide or block a result.");

  const keys = [EXECUTOR_KEY, keccak256(toBytes("construe devnet executor 1"))];
  const { executors } = JSON.parse(await runConstrue(devnet, "executor", "show", "--json"));
  for (const key of keys) {
    await runConstrueWithKey(devnet, key, "executor", "vote-model", "new/model");
    await runConstrueWithKey(devnet, key, "executor", "vote-remove", executors[2].coldKey);
  }
  await app.page.reload();
  await market.openTab("Terms");
  await expect(rules).toContainText("You trust one party");
  await expect(rules).toContainText("Removed by a majority");
  await expect(rules).toContainText("new/model");
  await app.page.screenshot({ path: test.info().outputPath("rules.png"), fullPage: true });
});
