import { type BrowserContext, test as base, expect } from "@playwright/test";
import { App, type Trader } from "./app";
import { Chain } from "./chain";
import { type Devnet, type DevnetOptions, startDevnet } from "./devnet";
import { Wallet } from "./wallet";

export type { App, Trader } from "./app";
export { type Chain, DAY, FUNDER, HOUR, NO, YES } from "./chain";
export { emitWalletEvent, Rejection, type Wallet } from "./wallet";
export { expect };

interface Fixtures {
  devnetOptions: DevnetOptions;
  devnet: Devnet;
  chain: Chain;
  /** The test's page. Nothing is loaded until `open`. */
  app: App;
  /** A new, funded wallet, injected into the test's page but not yet connected. */
  wallet: Wallet;
  /** Opens `route` in a new browser context, with a new, funded and connected wallet. */
  createTrader: (route?: string) => Promise<Trader>;
}

interface DevnetCache {
  key?: string;
  devnet?: Devnet;
}

export const test = base.extend<Fixtures, { devnetCache: DevnetCache }>({
  devnetOptions: [{}, { option: true }],

  devnetCache: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's dependencies from this pattern
    async ({}, use) => {
      const devnetCache: DevnetCache = {};
      await use(devnetCache);
      await devnetCache.devnet?.stop();
    },
    { scope: "worker" },
  ],

  devnet: async ({ devnetCache, devnetOptions }, use, { file, testId }) => {
    const key = JSON.stringify([devnetOptions.perTest ? testId : file, devnetOptions]);
    if (devnetCache.key !== key || !devnetCache.devnet) {
      await devnetCache.devnet?.stop();
      devnetCache.devnet = await startDevnet(devnetOptions);
      devnetCache.key = key;
    }
    await use(devnetCache.devnet);
  },

  chain: ({ devnet }, use) => use(new Chain(devnet.deployment)),

  // A Rust panic reaches the page as an uncaught error, and fails whichever test caused it.
  context: async ({ context }, use) => {
    const uncaught = collectUncaughtErrors(context);
    await use(context);
    expect(uncaught, "uncaught errors in the page").toEqual([]);
  },

  app: ({ page, devnet }, use) => use(new App(page, devnet)),

  wallet: async ({ page, chain }, use) => {
    const wallet = new Wallet(chain);
    await Promise.all([chain.fund(wallet.address), wallet.inject(page)]);
    await use(wallet);
  },

  createTrader: async ({ browser, devnet, chain }, use) => {
    const contexts = new Map<BrowserContext, Error[]>();
    await use(async (route) => {
      const context = await browser.newContext();
      contexts.set(context, collectUncaughtErrors(context));
      const [app, wallet] = [new App(await context.newPage(), devnet), new Wallet(chain)];
      await Promise.all([chain.fund(wallet.address), wallet.inject(app.page)]);
      await app.open(route);
      await app.connect();
      return { app, wallet };
    });
    await Promise.all([...contexts.keys()].map((context) => context.close()));
    expect([...contexts.values()].flat(), "uncaught errors in the page").toEqual([]);
  },
});

function collectUncaughtErrors(context: BrowserContext): Error[] {
  const errors: Error[] = [];
  context.on("weberror", (uncaught) => errors.push(uncaught.error()));
  return errors;
}
