import type { LaunchOptions } from "@playwright/test";
import { findExecutable } from "./executables.ts";

/** The Chromium on PATH, or else Playwright's own, without background traffic. Its headless shell is a third faster. */
export const launchOptions: LaunchOptions = {
  executablePath: findExecutable("chromium-headless-shell", "chromium"),
  args: [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
  ],
};
