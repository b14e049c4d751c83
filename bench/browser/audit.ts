// Compares Construe's auditor with the peer, in one Chromium against one devnet. `bench/build-auditors.sh` builds both.

import { deepStrictEqual } from "node:assert";
import type { Browser } from "@playwright/test";
import { type Implementation, openAuditor, profileAudit } from "./auditors.ts";
import { config, measureMedian, type Row, runBenchmark, throttleNetwork } from "./runner.ts";

type Workload = "cold" | "compute" | "full";

const ROUND_TRIP_MS = 100;

/** Runs in the page. The `compute` workload corrupts one market and returns the median of nine passes. */
async function runWorkload([implementation, workload, marketCount, deployment]: [
  Implementation,
  Workload,
  number,
  object,
]) {
  const auditor = await import(`/${implementation}.js`);
  const deploymentArgument = implementation === "ours" ? JSON.stringify(deployment) : deployment;
  const startTime = performance.now();
  if (workload === "full")
    return {
      passed: [...(await auditor.auditInFull(deploymentArgument, 1, marketCount))],
      ms: performance.now() - startTime,
    };
  const inputs = await auditor.gather(deploymentArgument, marketCount);
  if (workload === "cold") return { passed: [...auditor.check(inputs)], ms: performance.now() - startTime };
  auditor.spoil(inputs, 0);
  const runPass = () => {
    const startTime = performance.now();
    return { passed: [...auditor.check(inputs)], ms: performance.now() - startTime };
  };
  return Array.from({ length: 9 }, runPass).sort((left, right) => left.ms - right.ms)[4];
}

/** Returns the milliseconds of one run in a new profile, and asserts that the expected markets pass. */
async function measureRun(
  browser: Browser,
  implementation: Implementation,
  workload: Workload,
  marketCount: number,
): Promise<number> {
  const page = await openAuditor(browser, implementation);
  if (workload !== "compute") await throttleNetwork(page, ROUND_TRIP_MS);
  const { passed, ms } = await page.evaluate(runWorkload, [
    implementation,
    workload,
    marketCount,
    config.deployment,
  ] as Parameters<typeof runWorkload>[0]);
  await page.close();
  const allIds = Array.from({ length: marketCount }, (_, index) => index + 1);
  deepStrictEqual(
    passed,
    workload === "compute" ? allIds.slice(1) : allIds,
    `passing market ids from ${implementation}`,
  );
  return ms;
}

await runBenchmark(async (browser) => {
  const rows: Row[] = [];
  const { markets } = config;
  for (const [workload, marketCount, runCount] of [
    ["compute", markets, 1],
    ["cold", 1, 5],
    ["cold", markets, 1],
    ["full", 1, 5],
    ["full", markets, 1],
  ] as const) {
    const measure = (implementation: Implementation) =>
      measureMedian(runCount, () => measureRun(browser, implementation, workload, marketCount));
    const [ours, peer] = [await measure("ours"), workload === "full" ? undefined : await measure("peer")];
    rows.push({ name: `audit.${workload}.${marketCount}`, unit: "ms", ours, peer });
  }
  const page = await openAuditor(browser, "ours");
  const { proofsMs } = await page.evaluate(profileAudit, [JSON.stringify(config.deployment), 1] as [string, number]);
  rows.push({ name: "audit.full.proofs.1", unit: "ms", ours: proofsMs });
  return rows;
});
