// Shared by the browser benchmarks: the configuration, Chromium, network throttling and result rows.

import { type Browser, chromium, type Page } from "@playwright/test";
import { launchOptions } from "../../tests/support/chromium.ts";
import type { Deployment } from "../../tests/support/devnet.ts";

export interface BenchmarkConfig {
  deployment: Deployment;
  site: string;
  markets: number;
  /** An address with positions in the newest markets. */
  trader: string | null;
}

export interface Row {
  name: string;
  unit: string;
  ours: number;
  peer?: number;
}

export const config: BenchmarkConfig = JSON.parse(process.argv[2]);

export async function runBenchmark(measure: (browser: Browser) => Promise<Row[]>): Promise<void> {
  const browser = await chromium.launch(launchOptions);
  try {
    console.log(JSON.stringify(await measure(browser)));
  } finally {
    await browser.close();
  }
}

/** Adds `latency` milliseconds to each round trip, and limits the bandwidth if `bitsPerSecond` is given. */
export async function throttleNetwork(page: Page, latency: number, bitsPerSecond?: number): Promise<void> {
  const throughput = bitsPerSecond ? bitsPerSecond / 8 : -1;
  const session = await page.context().newCDPSession(page);
  await session.send("Network.enable");
  const conditions = { offline: false, latency, downloadThroughput: throughput, uploadThroughput: throughput };
  await session.send("Network.emulateNetworkConditions", conditions);
}

export async function measureMedian(runCount: number, takeSample: (run: number) => Promise<number>): Promise<number> {
  const samples: number[] = [];
  for (let run = 0; run < runCount; run++) samples.push(await takeSample(run));
  return samples.sort((left, right) => left - right)[runCount >> 1];
}

/** Returns the number of sequential RPC requests that `page` had finished at `endTime`, in its own milliseconds. */
export function countRoundTrips(page: Page, endTime: number): Promise<number> {
  const count = ([rpc, endTime]: readonly [string, number]) => {
    const entries = performance.getEntriesByType("resource") as PerformanceResourceTiming[];
    let [tripCount, lastResponseEnd] = [0, 0];
    for (const { name, startTime, responseEnd } of entries)
      if (name.startsWith(rpc) && responseEnd < endTime && startTime >= lastResponseEnd)
        [tripCount, lastResponseEnd] = [tripCount + 1, responseEnd];
    return tripCount;
  };
  return page.evaluate(count, [config.deployment.rpcs[0], endTime] as const);
}
