import { execFileSync } from "node:child_process";
import { globSync, readFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { setTimeout } from "node:timers/promises";
import { type Address, isAddressEqual } from "viem";
import { test as base, type Chain, expect, NO } from "./support";
import { formatAmount } from "./support/market";
import { type Engine, listMissingExecutables, startBrowser } from "./support/webdriver";
import { WebDriverPage } from "./support/webdriver-page";

const AUDIT = '[aria-label="Audit"]';
const ORDER_FORM = '[aria-label="Trade"]';
const VERDICT = '[aria-label="Verdict"]';

const test = base.extend<{ engine: Engine; tab: WebDriverPage }>({
  engine: ["Firefox", { option: true }],

  tab: async ({ engine }, use, testInfo) => {
    await using resources = new AsyncDisposableStack();
    const driver = await startBrowser(engine, resources);
    const version = (await driver.getCapabilities()).getBrowserVersion();
    testInfo.annotations.push({ type: "browser", description: `${engine} ${version}` });
    await use(new WebDriverPage(driver));
    if (testInfo.status !== testInfo.expectedStatus) {
      const screenshot = await Promise.race([driver.takeScreenshot(), setTimeout(10_000)]);
      if (screenshot) await writeFile(testInfo.outputPath("failure.png"), screenshot, "base64");
    }
  },
});

async function confirmReview(tab: WebDriverPage): Promise<void> {
  await tab.click("dialog button", /^Confirm$/);
  await tab.expectText("dialog").not.toContain("The call that you sign");
}

/** Clicks "Skip to next deadline" until a button matches `pattern`, and then that button. */
async function skipAndClick(tab: WebDriverPage, pattern: RegExp): Promise<void> {
  for (let skipCount = 0; skipCount < 4 && !(await tab.findElement("button", pattern)); skipCount += 1) {
    const previousStatus = await tab.getText(".banner");
    await tab.click("button", /^Skip to next deadline$/);
    await tab.expectText(".banner").not.toBe(previousStatus);
  }
  await tab.click("button", pattern);
}

/** Returns what `sender` has paid for gas from block `fromBlock` on. */
async function sumGasCost({ client }: Chain, sender: Address, fromBlock: bigint): Promise<bigint> {
  let gasCost = 0n;
  for (let blockNumber = await client.getBlockNumber(); blockNumber >= fromBlock; blockNumber -= 1n) {
    for (const hash of (await client.getBlock({ blockNumber })).transactions) {
      const { from, gasUsed, effectiveGasPrice } = await client.getTransactionReceipt({ hash });
      if (isAddressEqual(from, sender)) gasCost += gasUsed * effectiveGasPrice;
    }
  }
  return gasCost;
}

// Wallet browsers on iOS are WebKit, so it gets the phone layout. Its window cannot be narrower than its toolbar.
for (const { engine, width } of [
  { engine: "Firefox", width: 1280 },
  { engine: "WebKit", width: 480 },
] as const) {
  test.describe(`in ${engine}`, () => {
    const missingExecutables = listMissingExecutables(engine);
    test.skip(missingExecutables.length > 0, `not on PATH: ${missingExecutables.join(", ")}. Run \`make browser\``);
    test.use({ engine });

    test("a demo account buys, sees a verified verdict and is paid exactly", async ({ tab, chain, devnet }) => {
      const id = await chain.createMarket();
      await chain.buy(id, NO, 20);
      const [account] = devnet.deployment.devnet.accounts;
      await tab.setViewportSize(width, 844);
      await tab.driver.get(devnet.site);
      await tab.startRecording();
      const background = await tab.driver.executeScript(() => getComputedStyle(document.body).backgroundColor);
      expect(background, "the theme's colours resolve").toMatch(/^rgb\(/);

      await tab.click(`h2 a[href^="#/market/${id}?"]`);
      await tab.expectText(AUDIT).toMatch(/Terms checked.* 0 failed/);
      await tab.click(".wallet-button");
      await tab.click("dialog button", new RegExp(`^${account.name}`));
      if (width < 720) await tab.click(".trade-bar button", /Yes/);
      await tab.click(`${ORDER_FORM} [aria-label="Outcome"] button`, /^Yes/);
      await tab.fill(`${ORDER_FORM} .amount input`, "25");
      await tab.click(`${ORDER_FORM} button`, /^Review/);
      await confirmReview(tab);

      await skipAndClick(tab, /^Start resolution$/);
      const { workerMessageCount } = await tab.getRecording();
      await confirmReview(tab);
      await tab.expectText(VERDICT).toContain("Proposed: Yes.");
      await tab.expectText(AUDIT).toMatch(/Verified.* 0 failed/);
      // The app falls back to the main thread if its worker does not start.
      await expect.poll(async () => (await tab.getRecording()).workerMessageCount).toBeGreaterThan(workerMessageCount);

      await skipAndClick(tab, /^Claim /);
      const getBalances = () =>
        Promise.all([account.address, chain.getContractAddress("market")].map((address) => chain.getBalance(address)));
      const [initialBalance, initialVaultBalance] = await getBalances();
      const initialBlock = await chain.client.getBlockNumber();
      const pageText = await tab.getText("main");
      await confirmReview(tab);
      const [balance, vaultBalance] = await getBalances();
      const payout = initialVaultBalance - vaultBalance;
      expect(payout, "25 at about 50% buys over 45 shares").toBeGreaterThan(chain.toBaseUnits(45));
      expect(balance).toBe(initialBalance + payout - (await sumGasCost(chain, account.address, initialBlock + 1n)));
      expect(pageText).toContain(`Claim ${formatAmount(payout)} RITUAL`);
      await tab.expectText("main").toContain(`${formatAmount(payout)} RITUAL was paid to you`);
      expect((await tab.getRecording()).uncaughtErrors).toEqual([]);
    });
  });
}

test("the site uses no wasm feature or colour function that Safari 16.4 lacks", () => {
  const supportedFeatures =
    /^--enable-(mutable-globals|nontrapping-float-to-int|simd|bulk-memory(-opt)?|sign-ext|reference-types|multivalue|call-indirect-overlong)$/;
  const input = execFileSync("xz", ["--decompress", "--stdout", globSync("dist/first.*.wasm.xz")[0]], {
    maxBuffer: 2 ** 24,
  });
  const features = execFileSync("wasm-opt", ["--print-features", "--quiet", "-"], { input, encoding: "utf8" })
    .trim()
    .split("\n");
  expect(features).toContain("--enable-simd");
  expect(features.filter((feature) => !supportedFeatures.test(feature))).toEqual([]);
  expect(globSync("dist/*.css").filter((path) => /light-dark\(#|\(from /.test(readFileSync(path, "utf8")))).toEqual([]);
});

for (const [feature, removeFeature] of Object.entries({
  WebAssembly: () => Reflect.deleteProperty(window, "WebAssembly"),
  "WebAssembly SIMD": () => Reflect.set(WebAssembly, "validate", () => false),
})) {
  test(`a browser without ${feature} is told which versions work`, async ({ page, devnet }) => {
    await page.addInitScript(removeFeature);
    await page.goto(devnet.site);
    await expect(page.getByRole("status")).toContainText(
      `This browser lacks ${feature}. Construe needs iOS or Safari 16.4`,
    );
    await expect(page.locator(".skeleton")).toHaveCount(0);
  });
}

test("without a wallet, each wallet app's link decodes to the page's URL", async ({ app, page }) => {
  await app.open("/?q=a%26b+c%23d");
  await page.locator(".wallet-button").click();
  const links = page.getByRole("group", { name: "Open in wallet app" }).getByRole("link");
  await expect(links).toHaveCount(5);
  const hrefs = await links.evaluateAll((anchors: HTMLAnchorElement[]) => anchors.map(({ href }) => href));
  const [metaMask, coinbase, trust, okx, phantom] = hrefs;
  const getParameter = (url: string, name: string) => new URL(url).searchParams.get(name) ?? "";
  expect(page.url()).toContain("%26b");
  expect([
    metaMask.replace("https://link.metamask.io/dapp/", "http://"),
    getParameter(coinbase, "cb_url"),
    getParameter(trust, "url"),
    getParameter(getParameter(okx, "deeplink"), "dappUrl"),
    decodeURIComponent(new URL(phantom).pathname.replace("/ul/browse/", "")),
  ]).toEqual(Array(5).fill(page.url()));
});
