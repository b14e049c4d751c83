// Loads one of the auditors that `bench/build-auditors.sh` builds into a new page.

import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Browser, Page } from "@playwright/test";

export type Implementation = "ours" | "peer";

const CONTENT_TYPES = new Map([
  ["/ours.js", "text/javascript"],
  ["/ours_bg.wasm", "application/wasm"],
  ["/peer.js", "text/javascript"],
]);

const server = createServer(({ url = "" }, response) => {
  response.setHeader("content-type", CONTENT_TYPES.get(url) ?? "text/html");
  response.end(CONTENT_TYPES.has(url) ? readFileSync(`target/auditors${url}`) : "<!doctype html>");
});
await once(server.listen(0, "127.0.0.1").unref(), "listening");

export async function openAuditor(browser: Browser, implementation: Implementation): Promise<Page> {
  const page = await browser.newPage();
  await page.goto(`http://127.0.0.1:${(server.address() as AddressInfo).port}/`);
  await page.evaluate(
    async (implementation) => void (await (await import(`/${implementation}.js`)).default?.()),
    implementation,
  );
  return page;
}

/**
 * Runs in the page. Audits market `id` in full, and returns the milliseconds that the node takes for that audit's proofs
 * alone, and that the audit takes with every response already in memory, as the median of nine.
 */
export async function profileAudit([deployment, id]: [string, number]) {
  const auditor = await import("/ours.js" as string);
  const measure = async (task: () => Promise<unknown>) => {
    const startTime = performance.now();
    await task();
    return performance.now() - startTime;
  };
  const audit = async () => {
    if ((await auditor.auditInFull(deployment, id, 1)).length !== 1) throw new Error(`market ${id} is not verified`);
  };
  const [fetchFromNetwork, responses] = [fetch, new Map<string, Uint8Array<ArrayBuffer>>()];
  globalThis.fetch = async (input, options) => {
    const request = new Request(input, options);
    const body = await request.clone().text();
    if (!responses.has(body)) responses.set(body, await (await fetchFromNetwork(request)).bytes());
    return new Response(responses.get(body));
  };
  await audit();
  const samples: number[] = [];
  while (samples.length < 9) samples.push(await measure(audit));

  const calls = [...responses.keys()].flatMap((body) => JSON.parse(body));
  const body = JSON.stringify(calls.filter(({ method }) => method === "eth_getProof"));
  const options = { method: "POST", headers: { "content-type": "application/json" }, body };
  const proofsMs = await measure(async () => (await fetchFromNetwork(JSON.parse(deployment).rpcs[0], options)).bytes());
  return { proofsMs, computeMs: samples.sort((left, right) => left - right)[4] };
}
