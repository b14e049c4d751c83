import type { Page } from "@playwright/test";
import { type Address, createWalletClient, type Hex, http, type TransactionReceipt, toHex } from "viem";
import { generatePrivateKey, type PrivateKeyAccount, privateKeyToAccount } from "viem/accounts";
import type { Chain } from "./chain";

export const WALLET_NAME = "Test Wallet";

export interface Call {
  from?: Address;
  to: Address;
  data?: Hex;
  value?: Hex;
  gas?: Hex;
  nonce?: Hex;
}

// biome-ignore lint/suspicious/noExplicitAny: each JSON-RPC method has parameters of its own
type Handler = (...params: any[]) => unknown;

/** What a handler throws to reject a request with exactly this EIP-1193 error. */
export class Rejection extends Error {
  constructor(readonly error: { code: number; message?: string; data?: unknown }) {
    super(error.message);
  }
}

/** An EIP-6963 wallet whose key is held by the test. It signs and sends raw transactions to the devnet. */
export class Wallet {
  readonly account: PrivateKeyAccount;
  readonly address: Address;
  /** Every request that the page has made, oldest first. */
  readonly requests: { method: string; params: unknown[] }[] = [];
  readonly sentHashes: Hex[] = [];
  chainId: number;
  connected = false;
  private readonly handlers = new Map<string, Handler>();
  private readonly queuedHandlers: [string, Handler][] = [];

  constructor(
    private readonly chain: Chain,
    privateKey = generatePrivateKey(),
  ) {
    this.account = privateKeyToAccount(privateKey);
    this.address = this.account.address;
    this.chainId = chain.deployment.chainId;
  }

  /** Handles every later request for `method` with `handler`. */
  setHandler(method: string, handler: Handler): void {
    this.handlers.set(method, handler);
  }

  /** Handles one request for `method` with `handler`. Queued handlers run in order, before `setHandler`'s. */
  queueHandler(method: string, handler: Handler): void {
    this.queuedHandlers.push([method, handler]);
  }

  /** Returns the parameters of each request for `method`. */
  getRequestParams<T = unknown[]>(method: string): T[] {
    return this.requests.filter((request) => request.method === method).map((request) => request.params as T);
  }

  async send({ to, data, value, gas, nonce }: Call): Promise<Hex> {
    const client = createWalletClient({ account: this.account, transport: http(this.chain.deployment.rpcs[0]) });
    const request = await client.prepareTransactionRequest({
      chain: null,
      chainId: this.chainId,
      type: "eip1559",
      to,
      data,
      value: BigInt(value ?? 0),
      gas: gas && BigInt(gas),
      nonce: nonce && Number(nonce),
    });
    const hash = await this.chain.callRpc<Hex>(
      "eth_sendRawTransaction",
      await this.account.signTransaction(request as never),
    );
    this.sentHashes.push(hash);
    return hash;
  }

  getReceipts(): Promise<TransactionReceipt[]> {
    return Promise.all(this.sentHashes.map((hash) => this.chain.client.waitForTransactionReceipt({ hash })));
  }

  /** Returns the collateral balance, with any gas paid in the collateral added back. */
  async getBalanceExcludingGas(): Promise<bigint> {
    const receipts = this.chain.deployment.collateral.token ? [] : await this.getReceipts();
    const balance = await this.chain.getBalance(this.address);
    return receipts.reduce((sum, receipt) => sum + receipt.gasUsed * receipt.effectiveGasPrice, balance);
  }

  /** Call this before the page loads. */
  async inject(page: Page): Promise<void> {
    await page.exposeFunction("requestTestWallet", (method: string, params: unknown[]) =>
      this.handleRequest(method, params),
    );
    await page.addInitScript(announceProvider, WALLET_NAME);
  }

  private async handleRequest(method: string, params: unknown[]) {
    this.requests.push({ method, params });
    const queueIndex = this.queuedHandlers.findIndex(([queuedMethod]) => queuedMethod === method);
    const handler = queueIndex < 0 ? this.handlers.get(method) : this.queuedHandlers.splice(queueIndex, 1)[0]?.[1];
    try {
      return { result: await (handler ? handler(...params) : this.handleByDefault(method, params)) };
    } catch (error) {
      return { error: error instanceof Rejection ? error.error : { code: -32603, message: `${error}` } };
    }
  }

  private handleByDefault(method: string, params: unknown[]): unknown {
    switch (method) {
      case "eth_requestAccounts":
        this.connected = true;
        return [this.address];
      case "eth_accounts":
        return this.connected ? [this.address] : [];
      case "eth_chainId":
        return toHex(this.chainId);
      case "wallet_switchEthereumChain":
        this.chainId = Number((params[0] as { chainId: Hex }).chainId);
        return null;
      case "eth_sendTransaction":
        return this.send(params[0] as Call);
      case "eth_signTypedData_v4":
        return this.account.signTypedData(JSON.parse(params[1] as string));
      case "personal_sign":
        return this.account.signMessage({ message: { raw: params[0] as Hex } });
      default:
        if (method.startsWith("wallet_")) throw new Rejection({ code: 4200, message: `${method} is not supported` });
        return this.chain.callRpc(method, ...params);
    }
  }
}

/** Announces the EIP-6963 provider. Runs in the page. */
function announceProvider(name: string): void {
  type RequestFunction = (method: string, params: unknown[]) => Promise<{ result?: unknown; error?: object }>;
  const provider = {
    async request({ method, params = [] }: { method: string; params?: unknown[] }) {
      const { result, error } = await (Reflect.get(window, "requestTestWallet") as RequestFunction)(method, params);
      if (error) throw Object.assign(new Error(), error);
      return result;
    },
    on(event: string, listener: (detail: unknown) => void) {
      addEventListener(`test-wallet:${event}`, (domEvent) => listener((domEvent as CustomEvent).detail));
    },
  };
  const icon = "data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg'/>";
  const detail = {
    info: { uuid: "7c1d3a52-0b1e-4f57-9d55-2f5f0c0a7a01", name, icon, rdns: "example.wallet" },
    provider,
  };
  const dispatchAnnouncement = () => dispatchEvent(new CustomEvent("eip6963:announceProvider", { detail }));
  addEventListener("eip6963:requestProvider", dispatchAnnouncement);
  dispatchAnnouncement();
}

/** Fires an EIP-1193 event, such as `accountsChanged`, at a page. */
export async function emitWalletEvent(page: Page, event: string, detail: unknown): Promise<void> {
  await page.evaluate(
    ([event, detail]) => dispatchEvent(new CustomEvent(`test-wallet:${event}`, { detail })),
    [event, detail],
  );
}
