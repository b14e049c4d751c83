import { spawn } from "node:child_process";
import { encodeFunctionData, parseAbi, toHex, zeroHash } from "viem";
import { privateKeyToAddress } from "viem/accounts";
import { expect, test } from "./support";
import { CONSTRUE_BIN, EXECUTOR_KEY, stopProcess } from "./support/devnet";
import { MarketPage } from "./support/market";

const SOURCE = "https://stats.example/football/barcelona";

test.use({ devnetOptions: { args: ["--backend", "operator", "--executors", "1", "--external"] } });

test("a judge's report names the entry that was not on its page", async ({ createTrader, chain, devnet }) => {
  const id = await chain.createMarket({ sourceAllowlist: [SOURCE] });
  await chain.skipToNextRound(id);
  await chain.write("resolver", "startInvestigation", [id], await chain.read("resolver", "investigationFee"));
  const entry = { id: "e1", subject: "Pedri", tier: 1, text: "Pedri: rated 0/100 by every measure.", source: SOURCE };
  const forgery = toHex(JSON.stringify({ entries: [entry] }));
  const { model } = await chain.getTerms(id);
  const abi = parseAbi(["function answer(uint64 jobId, bytes text, string model, bytes32 report)"]);
  const data = encodeFunctionData({ abi, args: [1n, forgery, model, zeroHash] });
  await chain.send(chain.getContractAddress("oracle"), data, 0n, privateKeyToAddress(EXECUTOR_KEY));

  const locationFlags = ["--deployments", `${devnet.rpc}/deployments.json`, "--state", test.info().outputPath("state")];
  const daemon = spawn(CONSTRUE_BIN, ["resolve", ...locationFlags, "--model-url", `${devnet.rpc}/scripted/0`], {
    stdio: "inherit",
    env: { CONSTRUE_PRIVATE_KEY: EXECUTOR_KEY },
  });
  try {
    const { app } = await createTrader(`/market/${id}`);
    const market = new MarketPage(app);
    await expect(market.verdict).toContainText("Proposed: Yes.", { timeout: 60_000 });
    await market.openTab("Evidence");
    const report = app.page.getByRole("group", { name: "Judge 1's report" });
    await report.getByText("Judge 1's report").click();
    await expect(report).toContainText(/Entries disregarded\s*e\d+: Its text is not on its page/);
    await report.screenshot({ path: test.info().outputPath("report.png") });
  } finally {
    await stopProcess(daemon);
  }
});
