// The slowest update of an expanded order book that has orders on both sides at every price.

import type { Address } from "viem";
import { Chain, NO, YES } from "../../tests/support/chain.ts";
import { config, runBenchmark } from "./runner.ts";

const MAX_BID_PRICE = 49;
const UPDATE_COUNT = 6;

interface TraceEvent {
  name: string;
  pid: number;
  tid: number;
  /** In microseconds. */
  dur?: number;
  args: { name?: string };
}

/** Returns the milliseconds of the longest task on a renderer's main thread. */
function findLongestTask(events: TraceEvent[]): number {
  const threads = events.filter(({ args }) => args?.name === "CrRendererMain");
  const isOnMainThread = ({ pid, tid }: TraceEvent) =>
    threads.some((thread) => thread.pid === pid && thread.tid === tid);
  return events.filter(isOnMainThread).reduce((longest, { dur = 0 }) => Math.max(longest, dur), 0) / 1_000;
}

const chain = new Chain(config.deployment);
const id = await chain.createMarket();
const makers = await chain.callRpc<Address[]>("eth_accounts");
for (let price = 1; price <= MAX_BID_PRICE; price++)
  for (const outcome of [NO, YES]) await chain.placeBid(id, outcome, price, 20 + price, makers[price % 4]);

await runBenchmark(async (browser) => {
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 } });
  await page.goto(`${config.site}#/market/${id}`);
  await page.getByText("Terms checked").first().waitFor();
  await page.getByRole("button", { name: "Show all levels" }).click();
  await page.getByRole("button", { name: /^Ask 0\.99/ }).waitFor();

  await browser.startTracing(page, { categories: ["toplevel"] });
  for (let update = 0; update < UPDATE_COUNT; update++) {
    const previousText = await page.evaluate(() => document.querySelector(".book")?.textContent);
    await chain.buy(id, update % 2, 200);
    const hasChanged = (text?: string) => document.querySelector(".book")?.textContent !== text;
    await page.waitForFunction(hasChanged, previousText, { polling: 500 });
  }
  const { traceEvents } = JSON.parse((await browser.stopTracing()).toString());
  return [{ name: "app.book.longest_task", unit: "ms", ours: findLongestTask(traceEvents) }];
});
