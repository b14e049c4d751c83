import { expect, NO, YES } from "./support";
import { Audit } from "./support/audit";
import { type Json, test } from "./support/hosts";
import { MarketPage } from "./support/market";

const buildRpcError = (call: Json, code: number, message: string) => ({
  id: call?.id ?? null,
  error: { code, message },
});

test("rate-limited, hanging, invalid and CORS-less gateways do not block a working one", async ({
  app,
  page,
  chain,
  hosts,
}) => {
  const id = await chain.createMarket();
  await chain.judgeMarket(id);
  const gateways = await Promise.all([
    hosts.startGateway(() => ({ status: 429, body: "This gateway has been retired" })),
    hosts.startGateway(() => ({ body: "<html>hi</html>" })),
    hosts.startGateway((body) => ({ body, noCors: true })),
    hosts.startGateway((body) => ({ body: body.slice(0, -10), status: body.length ? 200 : 504 })),
    hosts.startGateway(() => undefined),
    hosts.startGateway((body) => ({ body })),
  ]);
  // The chain's copy of the framework is withheld, so only a gateway can have supplied it.
  const node = await hosts.startRpcProxy((call, upstream) => ({
    reply:
      upstream.result?.length > 20_000 && call.method === "eth_call"
        ? buildRpcError(call, -32000, "too large")
        : upstream,
  }));
  await hosts.setEndpoints({ gateways, rpcs: [node] });
  await app.open(`/market/${id}`);
  await expect(new Audit(page).headline).toContainText("Verified");

  await page.getByRole("contentinfo").getByRole("link", { name: "Settings" }).click();
  await expect(page.getByRole("region", { name: "IPFS gateways" }).getByRole("listitem")).toContainText([
    /Failing.*HTTP 429/,
    /Failing.*does not serve raw blocks/,
    /Failing.*CORS/,
    /Failing.*HTTP 504/,
    /Testing|did not answer/,
    /Working/,
  ]);
});

test("a failing host fails over to one with no proofs, no batches and no logs", async ({ app, page, chain, hosts }) => {
  const id = await chain.createMarket();
  await chain.buy(id, YES, 5);
  await chain.judgeMarket(id);
  const failingHost = await hosts.startRpcProxy(() => ({ status: 502, reply: "Bad gateway" }));
  const minimalHost = await hosts.startRpcProxy((call, upstream) => {
    if (Array.isArray(call)) return { status: 400, reply: buildRpcError(null, -32600, "invalid request") };
    if (call.method === "eth_getProof") return { reply: buildRpcError(call, -32601, "method not found") };
    return { reply: call.method === "eth_getLogs" ? { ...upstream, result: [] } : upstream };
  });
  await hosts.setEndpoints({ rpcs: [failingHost, minimalHost] });
  await app.open(`/market/${id}`);
  await expect(new Audit(page).headline).toContainText(/Verified.*0 failed, 2 unknown. Read from one node./);
  await new MarketPage(app).openTab("Activity");
  await expect(page.getByText("no recent record of trades")).toBeVisible();
});

test("batch replies that are reordered or dropped are never matched to the wrong call", async ({
  app,
  page,
  chain,
  hosts,
}) => {
  const id = await chain.createMarket();
  await chain.judgeMarket(id);
  const node = await hosts.startRpcProxy((_, upstream) => ({
    reply: Array.isArray(upstream) ? upstream.filter((_, index) => index !== 1).reverse() : upstream,
  }));
  await hosts.setEndpoints({ rpcs: [node] });
  await app.open(`/market/${id}`);
  await expect(new Audit(page).headline).toContainText("Verified");
});

test("activity is complete on a node that limits log ranges and lags", async ({ app, page, chain, hosts }) => {
  const id = await chain.createMarket();
  await chain.buy(id, YES, 1);
  const { blockNumber: firstMissingBlock } = await chain.buy(id, NO, 2);
  await chain.buy(id, YES, 3);
  let isLagging = true;
  const node = await hosts.startRpcProxy((request, upstream) => {
    const logsCall = [request].flat().find((call) => call.method === "eth_getLogs");
    if (!logsCall) return { reply: upstream };
    const [from, to] = [Number(logsCall.params[0].fromBlock), Number(logsCall.params[0].toBlock)];
    const message = `query exceeds max results 20000, retry with the range ${from}-${to}`;
    if (to - from >= 30) return { status: 413, reply: buildRpcError(logsCall, -32614, message) };
    const logs = [upstream].flat().find((reply) => reply.id === logsCall.id);
    if (isLagging) logs.result = logs.result.filter((log: Json) => BigInt(log.blockNumber) < firstMissingBlock);
    return { reply: upstream };
  });
  await hosts.setEndpoints({ rpcs: [node] });
  await app.open(`/market/${id}?tab=activity`);
  const rows = page.getByRole("list", { name: "Activity" }).getByRole("listitem");
  await expect(rows).toHaveText([/Yes for 1\.00/]);

  isLagging = false;
  await chain.buy(id, NO, 4);
  await expect(rows).toHaveText([/No for 4\.00/, /Yes for 3\.00/, /No for 2\.00/, /Yes for 1\.00/]);
});

test("the list loads, a market verifies and a buy goes through at 10 calls a second", async ({
  app,
  page,
  wallet,
  chain,
  hosts,
}) => {
  const [id, market] = [await chain.createMarket(), new MarketPage(app)];
  let [callTimes, refusalCount] = [[] as number[], 0];
  const node = await hosts.startRpcProxy((request, upstream) => {
    const calls = [request].flat();
    if (calls.length > 10) return { reply: buildRpcError(null, -32600, "batch too large") };
    callTimes = callTimes.filter((time) => time > Date.now() - 1_000);
    if (callTimes.length + calls.length > 10) {
      refusalCount++;
      return { status: 429, reply: buildRpcError(request, -32007, "request limit reached") };
    }
    callTimes.push(...calls.map(() => Date.now()));
    return { reply: upstream };
  });
  await hosts.setEndpoints({ rpcs: [node] });
  await app.open("/");
  await page.locator(`h2 a[href*="#/market/${id}?"]`).first().click();
  await expect(new Audit(page).headline).toContainText("Terms checked", { timeout: 90_000 });
  await market.fillOrder("Buy", "Yes", "5");
  await app.getButton("Connect to trade").click();
  await app.getButton("Test Wallet").click();
  await market.openReview();
  await app.confirm();
  await expect(market.position).toContainText("Shares of Yes");
  expect((await chain.read<{ net: bigint }>("market", "holding", id, wallet.address)).net).toBe(chain.toBaseUnits(5));
  expect(refusalCount).toBeGreaterThan(0);
});
