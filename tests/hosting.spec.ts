import { execFile } from "node:child_process";
import { cp, writeFile } from "node:fs/promises";
import { promisify } from "node:util";
import type { Page } from "@playwright/test";
import { test as base, expect } from "./support";
import { CONSTRUE_BIN } from "./support/devnet";

/** The strictest header under which a wasm app that talks to an RPC can run at all. */
const buildStrictPolicy = (origins: string[]) =>
  `default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; worker-src 'self'; style-src 'self'; font-src 'self'; ` +
  `img-src 'self' data:; connect-src 'self' ${origins.join(" ")}`;

const test = base.extend<{ cid: string; marketRoute: string }>({
  /** The built site as `construe publish` pins it. */
  cid: async ({ devnet }, use, testInfo) => {
    const site = testInfo.outputPath("site");
    await cp("dist", site, { recursive: true });
    await writeFile(`${site}/deployments.json`, JSON.stringify([devnet.deployment]));
    const flags = ["--kubo", devnet.deployment.devnet.ipfsApi, "--gateway", devnet.gateway];
    await use((await promisify(execFile)(CONSTRUE_BIN, ["publish", site, ...flags])).stdout.trim());
  },

  /** The route of a judged market. */
  marketRoute: async ({ chain }, use) => {
    const id = await chain.createMarket();
    await chain.judgeMarket(id);
    await use(`#/market/${id}`);
  },
});

async function expectVerified(page: Page): Promise<void> {
  await expect(page.getByRole("heading", { level: 1 })).toContainText("Is Pedri");
  await expect(page.getByRole("region", { name: "Audit" })).toContainText("Verified");
}

test.afterEach(({ context }) => context.unrouteAll({ behavior: "ignoreErrors" }));

for (const style of ["path", "subdomain"]) {
  test(`a deep link survives a reload on a ${style} gateway`, async ({ page, context, devnet, cid, marketRoute }) => {
    const { port } = new URL(devnet.gateway);
    const site = style === "path" ? `${devnet.gateway}/ipfs/${cid}` : `http://${cid}.ipfs.localhost:${port}`;
    const requests: string[] = [];
    const failedUrls: string[] = [];
    context.on("request", (request) => requests.push(request.url()));
    context.on("response", (response) => response.status() >= 400 && failedUrls.push(response.url()));

    // Without the trailing slash, as links are often pasted.
    await page.goto(`${site}${marketRoute}`);
    await expectVerified(page);
    await page.reload();
    await expectVerified(page);
    await page.getByRole("link", { name: "See the checks" }).click();
    expect(page.url()).toContain(`${site}/${marketRoute}/verify`);

    const allowedPrefixes = [site, devnet.rpc, `${devnet.gateway}/ipfs/bafk`];
    expect(requests.filter((url) => !allowedPrefixes.some((prefix) => url.startsWith(prefix)))).toEqual([]);
    expect(failedUrls).toEqual([]);
  });
}

test("every page runs under a strict CSP header with no violation", async ({ page, context, devnet, marketRoute }) => {
  const violations: string[] = [];
  page.on("console", (message) => /Content.Security.Policy/i.test(message.text()) && violations.push(message.text()));
  // Chromium treats an intercepted page as public, so it needs this permission to reach loopback.
  await context.grantPermissions(["local-network-access"]);
  await context.route(`${devnet.site}**`, async (route) => {
    const response = await route.fetch();
    const policy = buildStrictPolicy([devnet.rpc, devnet.gateway]);
    await route.fulfill({ response, headers: { ...response.headers(), "content-security-policy": policy } });
  });
  await page.goto(`${devnet.site}${marketRoute}`);
  await expectVerified(page);

  const pages = ["", "portfolio", "court", "create", "frameworks", "studio", "verify", "settings", "about"];
  for (const route of [`${marketRoute}/verify`, ...pages.map((name) => `#/${name}`)]) {
    const heading = await page.getByRole("heading", { level: 1 }).innerText();
    await page.goto(`${devnet.site}${route}`);
    await expect(page.getByRole("heading", { level: 1 })).not.toHaveText(heading);
    await expect(page.locator(".skeleton")).toHaveCount(0);
  }
  expect(violations).toEqual([]);

  await page.addScriptTag({ content: "document.title = 'inline'" }).catch(() => {});
  await expect.poll(() => violations, "the policy is in force, and violations are seen").not.toEqual([]);
});

test("it starts with no service worker, no IndexedDB and no local storage", async ({ page, devnet, marketRoute }) => {
  await page.addInitScript(() => {
    const throwSecurityError = () => {
      throw new DOMException("denied", "SecurityError");
    };
    Reflect.deleteProperty(Navigator.prototype, "serviceWorker");
    IDBFactory.prototype.open = throwSecurityError;
    Object.defineProperty(window, "localStorage", { get: throwSecurityError });
  });
  await page.goto(`${devnet.site}${marketRoute}`);
  await expectVerified(page);
});

test("wasm of a generic type still boots, and missing wasm is explained", async ({
  page,
  context,
  devnet,
  marketRoute,
}) => {
  await context.route("**/*.wasm*", async (route) => {
    const body = await (await route.fetch()).body();
    await route.fulfill({ body, contentType: "application/octet-stream" });
  });
  await page.goto(`${devnet.site}${marketRoute}`);
  await expectVerified(page);

  await context.route("**/*.wasm*", (route) => route.fulfill({ status: 404, body: "no link named that" }));
  await page.reload();
  await expect(page.getByRole("status")).toContainText("Construe could not be loaded from this gateway");
});

test("without the lazy chunks the list works, and other pages show an error", async ({ app, page, marketRoute }) => {
  await page.route(/\/(shared|market|later)\.\w+\.wasm/, (route) =>
    route.fulfill({ status: 404, body: "no link named that" }),
  );
  await app.open("/");
  await expect(page.getByText("Verified").first()).toBeVisible();
  await page.locator(`h2 a[href^="${marketRoute}?"]`).click();
  await expect(page.getByRole("alert")).toContainText("The rest of Construe could not be loaded");

  await page.unrouteAll();
  await page.goBack();
  await page.goForward();
  await expectVerified(page);
  await expect(page.getByRole("alert")).toBeHidden();
});

test("a page loads when its chunk arrives before the chunk that it depends on", async ({ app, page }) => {
  const laterChunk = page.waitForResponse(/later\.\w+\.wasm/);
  await page.route(/shared\.\w+\.wasm/, async (route) => {
    await laterChunk;
    await page.waitForTimeout(1_000);
    await route.continue();
  });
  await app.open("/about");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("How Construe works");
});
