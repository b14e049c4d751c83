// Drives the system's Firefox and WebKitGTK through WebDriver. Playwright can drive only its own patched builds.

import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempDisposable } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { createInterface } from "node:readline";
import { expect } from "@playwright/test";
import { Builder, type WebDriver } from "selenium-webdriver";
import { stopProcess } from "./devnet";
import { findExecutable } from "./executables";

export type Engine = "Firefox" | "WebKit";

const FIREFOX_NAMES = ["firefox-esr", "firefox"];
/** The executables that each engine needs, each with its alternative names. */
const REQUIRED_EXECUTABLES: Record<Engine, string[][]> = {
  Firefox: [["geckodriver"], FIREFOX_NAMES],
  WebKit: [["WebKitWebDriver"], ["Xvfb"]],
};

/** geckodriver already turns off updates and telemetry. The devnet's URLs have IP addresses and need no DNS. */
const FIREFOX_PREFERENCES = {
  "network.dns.disabled": true,
  "network.proxy.type": 0,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "dom.push.connection.enabled": false,
  "dom.ipc.processPrelaunch.enabled": false,
};

export function listMissingExecutables(engine: Engine): string[] {
  return REQUIRED_EXECUTABLES[engine].filter((names) => !findExecutable(...names)).map((names) => names.join(" or "));
}

/** Starts `engine` with an empty profile. Disposing `resources` stops it. */
export async function startBrowser(engine: Engine, resources: AsyncDisposableStack): Promise<WebDriver> {
  const homeDirectory = resources.use(await mkdtempDisposable(`${tmpdir()}/construe-`)).path;
  const env = { PATH: process.env.PATH, HOME: homeDirectory, TMPDIR: homeDirectory, LANG: "C.UTF-8", TZ: "UTC" };
  const port = await findFreePort();
  const startDriver = (command: string, args: string[], variables = {}) =>
    resources.adopt(
      spawn(command, [`--port=${port}`, ...args], { env: { ...env, ...variables }, stdio: "ignore", detached: true }),
      killProcessGroup,
    );

  let capabilities: object;
  if (engine === "Firefox") {
    startDriver("geckodriver", ["--websocket-port=0"]);
    const options = { binary: findExecutable(...FIREFOX_NAMES), args: ["-headless"], prefs: FIREFOX_PREFERENCES };
    capabilities = { browserName: "firefox", "moz:firefoxOptions": options };
  } else {
    // MiniBrowser makes no requests of its own. Without a GPU, compositing would run on a software rasteriser.
    const DISPLAY = await startDisplay(resources);
    startDriver("WebKitWebDriver", [], { DISPLAY, WEBKIT_DISABLE_COMPOSITING_MODE: "1", NO_AT_BRIDGE: "1" });
    capabilities = { browserName: "MiniBrowser" };
  }

  const serverUrl = `http://127.0.0.1:${port}`;
  await expect(() => fetch(`${serverUrl}/status`), `${engine}'s driver listens`).toPass({ timeout: 60_000 });
  const builder = new Builder().disableEnvironmentOverrides().usingServer(serverUrl).withCapabilities(capabilities);
  return builder.build();
}

/** Stops a driver and its browser. A `quit` command would wait behind any command that has no reply. */
async function killProcessGroup(leader: ChildProcess): Promise<void> {
  if (!leader.pid || leader.exitCode !== null || leader.signalCode !== null) return;
  process.kill(-leader.pid, "SIGKILL");
  await once(leader, "exit");
}

/** Starts an X server on an unused display, and returns the value for DISPLAY. */
async function startDisplay(resources: AsyncDisposableStack): Promise<string> {
  const args = ["-displayfd", "1", "-screen", "0", "1400x1100x24", "-nolisten", "tcp"];
  const server = resources.adopt(spawn("Xvfb", args, { stdio: ["ignore", "pipe", "ignore"] }), stopProcess);
  await once(server, "spawn");
  for await (const displayNumber of createInterface(server.stdout)) return `:${displayNumber}`;
  throw new Error("Xvfb exited before it reported its display number");
}

async function findFreePort(): Promise<number> {
  await using server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  return (server.address() as AddressInfo).port;
}
