import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { stringToHex } from "viem";
import { test as base } from ".";
import type { Devnet } from "./devnet";

export interface MockResponse {
  status?: number;
  body: string | Uint8Array;
  /** Omits the CORS headers. */
  noCors?: boolean;
}

// biome-ignore lint/suspicious/noExplicitAny: each JSON-RPC method has parameters and results of its own
export type Json = any;

export interface Host {
  url: string;
}

/** Real HTTP servers on loopback, so that the browser enforces CORS on them. */
export class MockHosts {
  private readonly cleanups: (() => void)[] = [];

  constructor(
    private readonly devnet: Devnet,
    private readonly setStorageItem: (key: string, value: string) => Promise<unknown>,
  ) {}

  /** Starts a gateway proxy. `handler` receives the upstream body; if it returns nothing, the request hangs. */
  startGateway(handler: (upstream: Uint8Array) => MockResponse | undefined): Promise<Host> {
    return this.startServer(async (path) => handler(await (await fetch(this.devnet.gateway + path)).bytes()));
  }

  /** Starts an RPC proxy. `handler` receives each request, a call or a batch, and the upstream reply. */
  startRpcProxy(handler: (request: Json, upstream: Json) => { status?: number; reply: Json }): Promise<Host> {
    return this.startServer(async (_, body) => {
      const init = { method: "POST", headers: { "content-type": "application/json" }, body };
      const { status, reply } = handler(JSON.parse(body), await (await fetch(this.devnet.rpc, init)).json());
      return { status, body: JSON.stringify(reply) };
    });
  }

  /** Starts an RPC proxy that changes one letter of `substring` in replies to requests that match `shouldTamper`. */
  startTamperingProxy(substring: string, shouldTamper: (request: Json) => boolean = () => true): Promise<Host> {
    const [originalHex, tamperedHex] = [substring, changeOneLetter(substring)].map((value) =>
      stringToHex(value).slice(2),
    );
    return this.startRpcProxy((request, upstream) => ({
      reply: shouldTamper(request)
        ? JSON.parse(JSON.stringify(upstream).replaceAll(`${originalHex}`, `${tamperedHex}`))
        : upstream,
    }));
  }

  /** Stores `rpcs` and `gateways` as the user's endpoints from the next load on, as the settings page does. */
  async setEndpoints({ rpcs, gateways }: { rpcs?: Host[]; gateways?: Host[] }): Promise<void> {
    const { deployment } = this.devnet;
    const value = {
      rpcs: rpcs?.map(({ url }) => url) ?? deployment.rpcs,
      gateways: gateways?.map(({ url }) => url) ?? deployment.gateways,
    };
    await this.setStorageItem(`construe.endpoints.${deployment.id}`, JSON.stringify({ version: 1, value }));
  }

  close(): void {
    for (const cleanup of this.cleanups) cleanup();
  }

  private async startServer(handler: (path: string, body: string) => Promise<MockResponse | undefined>): Promise<Host> {
    const cors = { "access-control-allow-origin": "*", "access-control-allow-headers": "*" };
    const server = createServer(async (request, response) => {
      if (request.method === "OPTIONS") return void response.writeHead(204, cors).end();
      try {
        const mockResponse = await handler(request.url ?? "", await text(request));
        if (mockResponse)
          response.writeHead(mockResponse.status ?? 200, mockResponse.noCors ? {} : cors).end(mockResponse.body);
      } catch {
        // The page or the devnet closed the connection during the request.
        response.destroy();
      }
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    this.cleanups.push(() => server.close().closeAllConnections());
    return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
  }
}

export function changeOneLetter(value: string): string {
  return value.replace(/[a-z]/, (letter) => letter.toUpperCase());
}

export const test = base.extend<{ hosts: MockHosts }>({
  hosts: async ({ devnet, context }, use) => {
    const storeOnLoad = ([key, value]: readonly [string, string]) => {
      if (location.protocol === "http:") localStorage.setItem(key, value);
    };
    const hosts = new MockHosts(devnet, (key, value) => context.addInitScript(storeOnLoad, [key, value] as const));
    await use(hosts);
    hosts.close();
  },
});
