// Every check of market 1, which is the largest that the contracts accept.

import { openAuditor, profileAudit } from "./auditors.ts";
import { config, runBenchmark } from "./runner.ts";

await runBenchmark(async (browser) => {
  const page = await openAuditor(browser, "ours");
  const { computeMs } = await page.evaluate(profileAudit, [JSON.stringify(config.deployment), 1] as [string, number]);
  return [{ name: "audit.full.compute.1", unit: "ms", ours: computeMs }];
});
