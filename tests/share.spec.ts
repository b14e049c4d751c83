import { readFile } from "node:fs/promises";
import type { Page } from "@playwright/test";
import { type App, expect } from "./support";
import { type MockHosts, test } from "./support/hosts";

async function getSnippet(app: App, id: bigint): Promise<string> {
  await app.open(`/market/${id}`);
  await app.getButton("Share").click();
  return app.page.getByRole("group", { name: "Embed code" }).innerText();
}

/** Opens a page of another origin that holds `html`, and returns its frame. */
async function openOuterPage(page: Page, hosts: MockHosts, html: string) {
  await page.goto((await hosts.startGateway(() => ({ body: `<!doctype html>${html}` }))).url);
  return page.frameLocator("iframe");
}

test("Share gives a link, a PNG and an embed that checks itself", async ({ app, page, context, chain, hosts }) => {
  const question = `Is "Pedri" <b>Barcelona's</b> most valuable player?`;
  const id = await chain.createMarket({ question });
  const snippet = await getSnippet(app, id);
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await app.getButton("Copy link").click();
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toContain(`#/market/${id}?on=`);
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("link", { name: "Save image" }).click(),
  ]);
  const png = await readFile(await download.path());
  expect([png.toString("ascii", 1, 4), png.readUInt32BE(16), png.readUInt32BE(20)]).toEqual(["PNG", 1200, 630]);

  const frame = await openOuterPage(page, hosts, snippet);
  await expect(page.locator("iframe")).toHaveAttribute("title", question);
  await expect(frame.getByRole("heading")).toHaveText(question);
  await expect(frame.getByRole("main")).toContainText(/Play money.*50% chance.*Terms checked.*not the prices/);
  await chain.judgeMarket(id);
  await expect(frame.getByRole("main")).toContainText(/Proposed: Yes.*Verified/, { timeout: 40_000 });
});

test("an embed is not verified if the node lies, or withholds what the audit needs", async ({
  app,
  page,
  chain,
  hosts,
}) => {
  const id = await chain.createMarket();
  await chain.judgeMarket(id);
  const withholdingHost = await hosts.startRpcProxy((request, reply) =>
    /eth_getProof|eth_getCode/.test(JSON.stringify(request)) ? { status: 502, reply: "" } : { reply },
  );
  for (const [host, label] of [
    [withholdingHost, "Unchecked"],
    [await hosts.startTamperingProxy("most valuable player"), "Check failed"],
  ] as const) {
    await hosts.setEndpoints({ rpcs: [host] });
    await app.open(`/embed/${id}`);
    await expect(page.getByRole("link", { name: label })).toBeVisible();
    await expect(page.getByRole("main")).not.toContainText(/verified/i);
  }
  await expect(page.getByText("chance")).toBeHidden();
});

test("no route in a frame has a control, or contacts the connected wallet", async ({
  app,
  page,
  chain,
  devnet,
  hosts,
  wallet,
}) => {
  const id = await chain.createMarket();
  await app.open("/about");
  await app.connect();
  await page.goto("about:blank");
  wallet.requests.length = 0;
  for (const route of [`/market/${id}?buy=1`, `/market/${id}/dispute`, "/settings", "/"]) {
    const frame = await openOuterPage(page, hosts, `<iframe src="${devnet.site}#${route}"></iframe>`);
    await expect(frame.getByText(route.includes("market") ? "Terms checked" : "Open in a new tab")).toBeVisible();
    await expect(frame.locator('button, input, dialog, a:not([target="_blank"])')).toHaveCount(0);
  }
  expect(wallet.requests).toEqual([]);
});
