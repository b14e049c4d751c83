// A new visitor's link to a demo market, and the round trips of a disputed market's audit.

import { deepStrictEqual } from "node:assert";
import { measureLinkSize } from "../../tests/support/weight.ts";
import { openAuditor } from "./auditors.ts";
import { config, countRoundTrips, type Row, runBenchmark, throttleNetwork } from "./runner.ts";

const [TRADING_ID, FINAL_ID, DISPUTED_ID] = [1, 3, 15];
const { site, deployment } = config;

await runBenchmark(async (browser) => {
  const rows: Row[] = [];
  for (const [name, route] of [
    ["weight.list", "/"],
    ["weight.market", `/market/${FINAL_ID}`],
    ["weight.market.trading", `/market/${TRADING_ID}`],
    ["weight.market.disputed", `/market/${DISPUTED_ID}`],
  ]) {
    const page = await browser.newPage();
    rows.push({ name, unit: "KB", ours: (await measureLinkSize(page, site, route)).gzipped / 1_000 });
    await page.close();
  }

  const page = await openAuditor(browser, "ours");
  await throttleNetwork(page, 100);
  const passed = await page.evaluate(
    async ([deployment, id]) => [...(await (await import("/ours.js" as string)).auditInFull(deployment, id, 1))],
    [JSON.stringify(deployment), DISPUTED_ID],
  );
  deepStrictEqual(passed, [DISPUTED_ID]);
  rows.push({ name: "audit.roundtrips.1", unit: "round trips", ours: await countRoundTrips(page, Infinity) });
  return rows;
});
