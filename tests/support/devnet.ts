import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import type { Address } from "viem";

export const CONSTRUE_BIN = process.env.CONSTRUE_BIN ?? "target/debug/construe";
/** anvil's ninth, public key, which the devnet names as its first executor. */
export const EXECUTOR_KEY = "0xdbda1821b80551c9d65939329250298aa3472ba22feea921c0cf5d620ea67b97";

export interface DevnetOptions {
  /** Start with the demo markets. */
  demo?: boolean;
  /** Trade in a demo ERC-20 with this many decimals. */
  token?: number;
  /** Start a devnet for each test. Otherwise the tests of a file share one. */
  perTest?: boolean;
  /** More arguments for `construe devnet`. */
  args?: string[];
}

export interface Deployment {
  id: string;
  chainId: number;
  rpcs: string[];
  gateways: string[];
  collateral: { token: Address | null; symbol: string; decimals: number };
  contracts: Record<
    | "registry"
    | "market"
    | "resolver"
    | "harness"
    | "prompts"
    | "oracle"
    | "lens"
    | "court"
    | "hearings"
    | "filings"
    | "vote"
    | "courtLens",
    Address
  >;
  devnet: { accounts: { name: string; address: Address }[]; sourceMirror: string; ipfsApi: string };
}

export interface Devnet {
  /** The built site on the devnet's Kubo, under `/ipfs/CID/`. */
  site: string;
  rpc: string;
  gateway: string;
  /** anvil's own RPC URL, which exposes its cheat methods. */
  anvil: string;
  deployment: Deployment;
  stop(): Promise<void>;
}

export async function startDevnet({ demo, token, args = [] }: DevnetOptions): Promise<Devnet> {
  const flags = [...(demo ? [] : ["--empty"]), ...(token ? ["--token", `${token}`] : []), ...args];
  const child = spawn(CONSTRUE_BIN, ["devnet", "--json", "--port", "0", "--site", "dist", ...flags], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  await once(child, "spawn");
  for await (const line of createInterface(child.stdout)) {
    return { ...JSON.parse(line), stop: () => stopProcess(child) };
  }
  throw new Error("construe devnet exited before it was ready; see its standard error above");
}

export async function stopProcess(child: ChildProcess): Promise<void> {
  if (child.exitCode === null && child.kill("SIGTERM")) await once(child, "exit");
}

/** Runs the CLI against a devnet with anvil's first, public key, and returns its standard output. */
export function runConstrue(devnet: Devnet, ...args: string[]): Promise<string> {
  return runConstrueWithKey(devnet, "0xac0974bec39a17e36ba4a6b4d238ff944bacb478cbed5efcae784d7bf4f2ff80", ...args);
}

export async function runConstrueWithKey({ rpc }: Devnet, key: string, ...args: string[]): Promise<string> {
  const env = { CONSTRUE_DEPLOYMENTS: `${rpc}/deployments.json`, CONSTRUE_PRIVATE_KEY: key };
  return (await promisify(execFile)(CONSTRUE_BIN, args, { env })).stdout.trim();
}
