import { defineConfig } from "@playwright/test";
import { launchOptions } from "./tests/support/chromium";

export default defineConfig({
  testDir: "tests",
  outputDir: "target/playwright",
  reporter: [["list"], ["json", { outputFile: "target/journeys.json" }]],
  forbidOnly: true,
  workers: 3,
  timeout: 240_000,
  expect: { timeout: 30_000 },
  use: {
    launchOptions,
    // Without a GPU, animations take a third of the browser's time.
    contextOptions: { reducedMotion: "reduce" },
    actionTimeout: 30_000,
    locale: "en-GB",
    timezoneId: "UTC",
    screenshot: "only-on-failure",
  },
  projects: [
    { name: "desk", use: { viewport: { width: 1280, height: 900 } } },
    {
      name: "phone",
      grep: /(trade|orders|portfolio)\.spec\.ts|@phone/,
      use: { viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true },
    },
  ],
});
