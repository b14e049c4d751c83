import { expect, NO, YES } from "./support";
import { test } from "./support/hosts";
import { MarketPage } from "./support/market";

test("the rules come before the audit, long ones expand, and names break only between words", async ({
  app,
  page,
  chain,
}) => {
  const criteria = `${"Yes if no listed team-mate is worth more to the club. ".repeat(12)}A tie is No.`;
  const id = await chain.createMarket({ criteria, outcomes: ["Borussia Mönchengladbach", "Wolverhampton Wanderers"] });
  await page.setViewportSize({ width: 390, height: 844 });
  await app.open(`/market/${id}`);
  const sections = page.getByRole("region", { name: /^(Rules|Audit)$/ });
  await expect(sections).toHaveText([/^Rules/, /Terms checked/]);
  const text = sections.first().getByRole("paragraph");
  const isTruncated = () => text.evaluate((element) => element.scrollHeight > element.clientHeight);
  expect(await isTruncated()).toBe(true);
  await app.getButton("Show all rules").click();
  await expect.poll(isTruncated).toBe(false);

  await new MarketPage(app).fillOrder("Buy", "Wolverhampton Wanderers", "10");
  const brokenWords = await page.locator(".ticket .inert, .trade-bar .inert").evaluateAll((elements) =>
    elements.flatMap(({ firstChild: node }) =>
      [...(node?.textContent ?? "").matchAll(/\S+/g)].flatMap(({ 0: word, index }) => {
        const range = new Range();
        range.setStart(node as Node, index);
        range.setEnd(node as Node, index + word.length);
        return range.getClientRects().length > 1 ? [word] : [];
      }),
    ),
  );
  expect(brokenWords).toEqual([]);
});

test("holders come with their stored shares, and missing logs are reported", async ({
  app,
  page,
  chain,
  devnet,
  hosts,
}) => {
  const [first, second, third] = devnet.deployment.devnet.accounts;
  const id = await chain.createMarket();
  await chain.buy(id, YES, 100, first.address);
  await chain.placeBid(id, NO, 44, 300, second.address);
  await chain.buy(id, YES, 162, third.address);
  await chain.write("market", "sell", [id, YES, chain.toBaseUnits(100), 0n, 2n ** 32n], 0n, first.address);
  const getRows = (outcome: string) => page.getByRole("list", { name: `${outcome} holders` }).getByRole("listitem");

  let logsReply: object | undefined;
  const host = await hosts.startRpcProxy((request, upstream) => {
    const logsCall = [request].flat().find(({ method }) => method === "eth_getLogs");
    const replace = (reply: { id: number }) =>
      logsReply && reply.id === logsCall?.id ? { jsonrpc: "2.0", id: reply.id, ...logsReply } : reply;
    return { reply: Array.isArray(upstream) ? upstream.map(replace) : replace(upstream) };
  });
  await hosts.setEndpoints({ rpcs: [host] });
  await app.open(`/market/${id}?tab=holders`);
  await app.connect(first.name);
  await expect(getRows("Yes")).toHaveText([new RegExp(`^${third.address.slice(0, 6)}`, "i"), "You 87.25"]);
  // The maker has not collected, so no log records its fill.
  await expect(getRows("No")).toHaveText([new RegExp(`^${second.address.slice(0, 6)}`, "i")]);
  await expect(page.getByText(/may be missing|can be listed/)).toBeHidden();

  for (const [reply, warning] of [
    [{ result: [] }, "This node no longer has the earliest trades"],
    [{ error: { code: -32601, message: "method not found" } }, "This node serves no trade history"],
  ] as const) {
    logsReply = reply;
    await page.reload();
    await expect(page.getByText(warning)).toBeVisible();
    await expect(getRows("Yes")).toHaveText(["You 87.25"]);
  }
});

test("a change to one level of a full book leaves the other rows untouched", async ({ app, page, chain }) => {
  const id = await chain.createMarket();
  await app.open(`/market/${id}`);
  const market = new MarketPage(app);
  await app.getButton("Show all levels").click();
  await expect.poll(() => market.book.locator(".level").count()).toBeGreaterThan(95);
  const changedPrices = await market.book.evaluateHandle((book) => {
    const prices = new Set<string | null | undefined>();
    const observer = new MutationObserver((records) => {
      for (const { target } of records) {
        const element = target instanceof Element ? target : target.parentElement;
        prices.add(element?.closest(".level")?.querySelector("strong")?.textContent);
      }
    });
    observer.observe(book, { subtree: true, childList: true, characterData: true });
    return prices;
  });
  const lastBid = market.getLevels("Bids").last();
  const initialText = await lastBid.textContent();
  await chain.placeBid(id, YES, 1, 50);
  await expect(lastBid).not.toHaveText(initialText ?? "");
  expect(await changedPrices.evaluate((prices) => [...prices])).toEqual(["0.01"]);
  await lastBid.click();
  await expect(page.getByRole("textbox", { name: "Limit price" })).toHaveValue("0.01");
});
