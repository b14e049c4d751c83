// The built site on Kubo, at 20 Mbit/s and 50 ms round trips.

import { ok } from "node:assert";
import { readFileSync } from "node:fs";
import type { Browser, Page } from "@playwright/test";
import { config, countRoundTrips, measureMedian, type Row, runBenchmark, throttleNetwork } from "./runner.ts";

const RUN_COUNT = 5;
const IDLE_SECONDS = 20;
const KEYSTROKE_MS = 150;
const { site, markets, trader } = config;

interface Marks {
  /** When each watched selector first matched. */
  firstMatchTimes: Record<string, number>;
  longestTask: number;
}

declare const marks: Marks;

/** Records selector matches and long tasks in `marks`. Runs in the page, before the site's scripts. */
function installObservers(): void {
  const marks: Marks = { firstMatchTimes: {}, longestTask: 0 };
  Reflect.set(window, "marks", marks);
  new MutationObserver(() => {
    const summary = document.querySelector(".cards ~ .row.spread p")?.textContent;
    if (summary && !summary.includes("read so far")) marks.firstMatchTimes.catalogue ??= performance.now();
    for (const selector of [".market-card", ".market", "tbody tr", ".question-field"]) {
      if (document.querySelector(selector)) marks.firstMatchTimes[selector] ??= performance.now();
    }
  }).observe(document, { subtree: true, childList: true });
  new PerformanceObserver((tasks) => {
    for (const { duration } of tasks.getEntries()) marks.longestTask = Math.max(marks.longestTask, duration);
  }).observe({ type: "longtask" });
}

async function openTab(browser: Browser): Promise<Page> {
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 } });
  await page.addInitScript(installObservers);
  await throttleNetwork(page, 50, 20e6);
  return page;
}

/** Returns the milliseconds from the start of navigation until `selector` matches. */
async function measureNavigation(page: Page, route: string, selector: string): Promise<number> {
  await page.goto("about:blank");
  await page.goto(`${site}#${route}`, { waitUntil: "commit" });
  const matchTime = await page.waitForFunction((selector) => marks.firstMatchTimes[selector], selector, {
    polling: 200,
  });
  return matchTime.jsonValue();
}

/** Like `measureNavigation`, then waits for the audit: anvil blocks while it builds a proof, delaying the next load. */
function measureLoad(page: Page, route: string, selector: string): Promise<number> {
  return measureNavigation(page, route, selector).finally(() => waitForAudit(page));
}

/** Returns the milliseconds from a route change until `selector` matches. */
async function measureRouteChange(page: Page, route: string, selector: string): Promise<number> {
  const startTime = await page.evaluate((route) => {
    location.assign(`#${route}`);
    return performance.now();
  }, route);
  const matchTime = await page.waitForFunction((selector) => marks.firstMatchTimes[selector], selector, {
    polling: 200,
  });
  return (await matchTime.jsonValue()) - startTime;
}

/** Returns the milliseconds from the start of navigation until every market can be searched. */
async function waitForCatalogue(page: Page): Promise<number> {
  return (await page.waitForFunction(() => marks.firstMatchTimes.catalogue, null, { polling: 200 })).jsonValue();
}

/** Loads the list, and returns when its first card appeared and when its catalogue was complete. */
async function measureList(page: Page): Promise<[number, number]> {
  const times: [number, number] = [await measureNavigation(page, "/", ".market-card"), await waitForCatalogue(page)];
  await waitForAudit(page);
  return times;
}

function waitForAudit(page: Page): Promise<unknown> {
  const isDone = () => !document.querySelector("main")?.textContent.includes("Checking");
  return page.waitForFunction(isDone, null, { polling: 200, timeout: 0 });
}

/** Returns the maximum milliseconds from an input event to layout, over the `values` that change the DOM. */
async function measureInputLatency(page: Page, selector: string, values: string[]): Promise<number> {
  const samples: number[] = [];
  for (const value of values) {
    const { changed, ms } = await page.locator(selector).evaluate(async (control: HTMLInputElement, value) => {
      let changed = false;
      const observer = new MutationObserver(() => {
        changed = true;
      });
      observer.observe(document, { subtree: true, childList: true, characterData: true });
      const startTime = performance.now();
      control.value = value;
      control.dispatchEvent(new Event("input", { bubbles: true }));
      await scheduler.postTask(() => document.body.offsetHeight, { priority: "user-blocking" });
      observer.disconnect();
      return { changed, ms: performance.now() - startTime };
    }, value);
    if (changed) samples.push(ms);
    await page.waitForTimeout(KEYSTROKE_MS);
  }
  ok(samples.length >= values.length / 2, `${selector} changed the page only ${samples.length} times`);
  return Math.max(...samples);
}

/** Returns the private memory of the largest renderer, which holds the page and its worker. Linux only. */
async function measureMemoryMb(browser: Browser): Promise<number> {
  const { processInfo } = await (await browser.newBrowserCDPSession()).send("SystemInfo.getProcessInfo");
  const kilobytes = processInfo
    .filter(({ type }) => type === "renderer")
    .map(({ id }) => Number(readFileSync(`/proc/${id}/status`, "utf8").match(/RssAnon:\s+(\d+)/)?.[1]));
  return Math.max(...kilobytes) / 1_000;
}

await runBenchmark(async (browser) => {
  const rows: Row[] = [];
  const addRow = (name: string, unit: string, ours: number) =>
    rows.push({ name: `app.${name}.${markets}`, unit, ours });

  const page = await openTab(browser);
  let rpcBytes = 0;
  page.on("response", (response) => {
    if (response.request().method() === "POST") rpcBytes += Number(response.headers()["content-length"] ?? 0);
  });
  const firstCardTime = await measureNavigation(page, "/", ".market-card");
  addRow("list.rpc_trips", "round trips", await countRoundTrips(page, firstCardTime));
  await waitForCatalogue(page);
  rows.push({ name: `catalogue.transfer.${markets}`, unit: "KB", ours: rpcBytes / 1_000 });
  await waitForAudit(page);

  const methods: string[] = [];
  await page.waitForTimeout(5_000);
  page.on("request", (request) => methods.push(request.method()));
  await page.waitForTimeout(IDLE_SECONDS * 1_000);
  addRow("idle", `requests in ${IDLE_SECONDS} s`, methods.filter((method) => method === "POST").length);

  await page.mouse.move(1, 1);
  addRow(
    "search",
    "ms",
    await measureInputLatency(page, "input[type=search]", ["se", "river", "river city", "summer", "東京", ""]),
  );
  addRow(
    "sort",
    "ms",
    await measureInputLatency(page, "select[aria-label=Sort]", ["closing", "newest", "", "newest", "closing", ""]),
  );
  await page.waitForTimeout(1_000);
  await waitForAudit(page);
  addRow("frameworks", "ms", await measureRouteChange(page, "/frameworks", "tbody tr"));
  addRow("create", "ms", await measureRouteChange(page, "/create", ".question-field"));
  const questions = [
    "Is the river",
    "Is the river city ahead",
    "Is the river city ahead of Lisbon, Porto and Faro?",
    "",
  ];
  addRow("create.typing", "ms", await measureInputLatency(page, ".question-field textarea", questions));
  addRow("longest_task", "ms", await page.evaluate(() => marks.longestTask));
  addRow("memory", "MB", await measureMemoryMb(browser));

  if (trader) {
    addRow(
      "market.return",
      "ms",
      await measureMedian(RUN_COUNT, () => measureLoad(page, `/market/${markets}`, ".market")),
    );
    addRow(
      "quote",
      "ms",
      await measureInputLatency(page, "[aria-label=Trade] input[inputmode]", ["1", "2", "3", "4", "5"]),
    );
    addRow(
      "portfolio.return",
      "ms",
      await measureMedian(RUN_COUNT, () => measureLoad(page, `/portfolio/${trader}`, "tbody tr")),
    );
  }
  const addListRows = async (visit: string, cache: string, takeSample: () => Promise<[number, number]>) => {
    const samples: [number, number][] = [];
    while (samples.length < RUN_COUNT) samples.push(await takeSample());
    const getMedian = (index: number) => measureMedian(RUN_COUNT, async (run) => samples[run][index]);
    addRow(`list.${visit}`, "ms", await getMedian(0));
    rows.push({ name: `catalogue.${cache}.${markets}`, unit: "ms", ours: await getMedian(1) });
  };
  await addListRows("return", "warm", () => measureList(page));
  await page.close();
  await addListRows("cold", "cold", async () => {
    const page = await openTab(browser);
    return measureList(page).finally(() => page.close());
  });
  const measureColdLoad = async (route: string, selector: string) => {
    const page = await openTab(browser);
    return measureLoad(page, route, selector).finally(() => page.close());
  };
  addRow("market.cold", "ms", await measureMedian(RUN_COUNT, () => measureColdLoad(`/market/${markets}`, ".market")));
  return rows;
});
