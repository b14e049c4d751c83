import { readFileSync } from "node:fs";
import {
  type Abi,
  type Address,
  createPublicClient,
  encodeFunctionData,
  type Hex,
  http,
  type PublicClient,
  parseEther,
  parseEventLogs,
  parseUnits,
  type TransactionReceipt,
  toHex,
} from "viem";
import type { Deployment } from "./devnet";

export const HOUR = 3_600;
export const DAY = 24 * HOUR;
export const [NO, YES] = [0, 1];

const ARTIFACT_PATHS = {
  registry: "protocol/abi/FrameworkRegistry",
  market: "protocol/abi/Market",
  resolver: "protocol/abi/Resolver",
  oracle: "protocol/abi/RitualOracle",
  lens: "protocol/abi/Lens",
  court: "protocol/abi/Court",
  hearings: "protocol/abi/Hearings",
  filings: "protocol/abi/Filings",
  vote: "protocol/abi/Vote",
  courtLens: "protocol/abi/CourtLens",
  token: "devnet/abi/DemoToken",
};
/** anvil's first account. The node signs for it, and the site does not list it as a demo account. */
export const FUNDER: Address = "0xf39Fd6e51aad88F6F4ce6aB8827279cffFb92266";

export type ContractName = keyof typeof ARTIFACT_PATHS;
export type InjectedFault = "never" | { late: number } | { text: string } | { error: string } | { bytes: Hex };

export function loadAbi(contract: ContractName): Abi {
  return JSON.parse(readFileSync(`crates/${ARTIFACT_PATHS[contract]}.json`, "utf8")).abi;
}

/** The simulated judge rules Yes on these terms, and Unresolvable on subjects that no demo page names. */
const DEFAULT_TERMS = {
  question: "Is Pedri Barcelona's most valuable player?",
  criteria: "Yes if no listed team-mate is worth more to the club.",
  topic: "Football",
  outcomes: ["No", "Yes"],
  sourceAllowlist: ["https://stats.example", "https://analysis.example"],
  dossierPathPrefix: "dossier://",
  dossierSubjects: ["Pedri", "Lamine Yamal"],
  disputeWindow: DAY,
  feeBps: 200,
  model: "deepseek-ai/DeepSeek-V4-Flash-0731",
  cliType: 6,
  maxTurns: 50,
  maxTokens: 8_192,
  researchDelay: DAY,
  earlyResolution: false,
};

export type Terms = typeof DEFAULT_TERMS & { frameworkId: Hex; resolutionTime: number; poolClosesAt: number };

/** A chain client built on viem, so that it shares no code with the product. */
export class Chain {
  readonly client: PublicClient;
  readonly deployment: Deployment;

  constructor(deployment: Deployment) {
    this.deployment = deployment;
    const transport = http(deployment.rpcs[0], { retryCount: 0, timeout: 60_000 });
    this.client = createPublicClient({ transport, cacheTime: 0, pollingInterval: 100 });
  }

  callRpc<T>(method: string, ...params: unknown[]): Promise<T> {
    return this.client.request({ method, params } as never);
  }

  /** Converts `amount` from whole units to base units of the collateral. */
  toBaseUnits(amount: string | number): bigint {
    return parseUnits(`${amount}`, this.deployment.collateral.decimals);
  }

  getContractAddress(contract: ContractName): Address {
    const address = contract === "token" ? this.deployment.collateral.token : this.deployment.contracts[contract];
    if (!address) throw new Error("this devnet has no token");
    return address;
  }

  read<T>(contract: ContractName, functionName: string, ...args: unknown[]): Promise<T> {
    const address = this.getContractAddress(contract);
    return this.client.readContract({ address, abi: loadAbi(contract), functionName, args }) as Promise<T>;
  }

  /** Sends from an account that the node signs for, and throws if the transaction reverts. */
  async send(to: Address, data: Hex, value = 0n, from = FUNDER): Promise<TransactionReceipt> {
    const hash = await this.callRpc<Hex>("eth_sendTransaction", { from, to, data, value: toHex(value) });
    const receipt = await this.client.waitForTransactionReceipt({ hash });
    if (receipt.status !== "success") throw new Error(`transaction ${hash} reverted`);
    return receipt;
  }

  write(contract: ContractName, functionName: string, args: unknown[], value = 0n, from = FUNDER) {
    const data = encodeFunctionData({ abi: loadAbi(contract), functionName, args });
    return this.send(this.getContractAddress(contract), data, value, from);
  }

  /** Calls `Market` and pays `cost`, as the transaction's value or through an ERC-20 allowance. */
  async writeWithPayment(
    functionName: string,
    args: unknown[],
    cost: bigint,
    from = FUNDER,
  ): Promise<TransactionReceipt> {
    if (!this.deployment.collateral.token) return this.write("market", functionName, args, cost, from);
    await this.write("token", "mint", [from, cost]);
    await this.write("token", "approve", [this.getContractAddress("market"), cost], 0n, from);
    return this.write("market", functionName, args, 0n, from);
  }

  async fund(account: Address, wholeUnits = 2_000): Promise<void> {
    await this.send(account, "0x", parseEther(`${wholeUnits}`));
    if (this.deployment.collateral.token) await this.write("token", "mint", [account, this.toBaseUnits(wholeUnits)]);
  }

  /** Returns the collateral balance of `address`, in base units. */
  getBalance(address: Address): Promise<bigint> {
    if (this.deployment.collateral.token) return this.read("token", "balanceOf", address);
    return this.client.getBalance({ address });
  }

  /** Returns the arguments of each `eventName` event in `receipt`. */
  getEvents<T>(receipt: TransactionReceipt, contract: ContractName, eventName: string): T[] {
    return parseEventLogs({ abi: loadAbi(contract), eventName, logs: receipt.logs }).map((log) => log.args as T);
  }

  async getTimestamp(): Promise<number> {
    return Number((await this.client.getBlock()).timestamp);
  }

  /** Finishes the running jobs, then advances chain time to `time`. */
  async skipTo(time: number): Promise<void> {
    await this.callRpc("construe_skipTo", time);
  }

  async injectJobFault(kind: "agent" | "llm", fault: InjectedFault): Promise<void> {
    await this.callRpc("construe_spoilNextJob", kind, fault);
  }

  /** Makes both researchers of the next round return `text`. */
  async injectDossier(text: string): Promise<void> {
    for (const _ of [1, 2]) await this.injectJobFault("agent", { text });
  }

  /** Creates a market that closes in a day, by default under the framework "Football statistics". */
  async createMarket(overrides: Partial<Terms> = {}, liquidity = 1_000): Promise<bigint> {
    const frameworkId = await this.getFrameworkId("Football statistics");
    const now = await this.getTimestamp();
    const resolutionTime = overrides.resolutionTime ?? now + DAY;
    const poolClosesAt = resolutionTime - Math.min(DAY, Math.floor((resolutionTime - now) / 10));
    const terms = { ...DEFAULT_TERMS, frameworkId, resolutionTime, poolClosesAt, ...overrides };
    const outcomeCount = terms.outcomes.length;
    const odds = terms.outcomes.map((_, index) => Math.floor((10_000 + index) / outcomeCount));
    const amount = this.toBaseUnits(liquidity);
    const cost = amount + amount / 10n + (await this.read<bigint>("market", "BOUNTY"));
    await this.writeWithPayment("create", [terms, odds, amount], cost);
    return this.read("market", "marketCount");
  }

  async getFrameworkId(frameworkName: string): Promise<Hex> {
    const frameworks = await this.read<{ id: Hex; name: string }[]>("registry", "list", 0n, 20n);
    const framework = frameworks.find(({ name }) => name === frameworkName);
    if (!framework) throw new Error(`no framework is named ${frameworkName}`);
    return framework.id;
  }

  buy(marketId: bigint, outcome: number, wholeUnits: number, from = FUNDER): Promise<TransactionReceipt> {
    return this.writeWithPayment(
      "buy",
      [marketId, outcome, this.toBaseUnits(wholeUnits), 0n, 2n ** 32n],
      this.toBaseUnits(wholeUnits),
      from,
    );
  }

  /** Rests a bid for `wholeShares` of `outcome` at `price` cents, until the close. */
  placeBid(
    marketId: bigint,
    outcome: number,
    price: number,
    wholeShares: number,
    from = FUNDER,
  ): Promise<TransactionReceipt> {
    const shares = this.toBaseUnits(wholeShares);
    const order = { outcome, isNo: false, isSell: false, price, shares, expiresAt: 0, isPostOnly: true };
    return this.writeWithPayment("placeOrder", [marketId, order, 2n ** 32n], (shares * BigInt(price)) / 100n, from);
  }

  getTerms(marketId: bigint): Promise<Terms> {
    return this.read("market", "termsOf", marketId);
  }

  async closeMarket(marketId: bigint): Promise<void> {
    await this.skipTo((await this.getTerms(marketId)).resolutionTime);
  }

  /** Advances chain time to the start of the market's next round. */
  async skipToNextRound(marketId: bigint): Promise<void> {
    const { resolutionTime, researchDelay } = await this.getTerms(marketId);
    const { round, nextAt } = await this.getResolution(marketId);
    await this.skipTo(round === 0 ? resolutionTime + researchDelay : nextAt);
  }

  /** Starts the market's next round, and waits for its jobs to finish. */
  async runRound(marketId: bigint): Promise<void> {
    await this.skipToNextRound(marketId);
    await this.write("resolver", "startInvestigation", [marketId], await this.read("resolver", "investigationFee"));
    await this.skipTo(0);
  }

  /** Runs rounds until the market has a verdict. */
  async judgeMarket(marketId: bigint): Promise<void> {
    while ((await this.getResolution(marketId)).verdictAt === 0) await this.runRound(marketId);
  }

  getResolution(marketId: bigint): Promise<{ verdictAt: number; round: number; nextAt: number }> {
    return this.read("resolver", "resolution", marketId);
  }

  /** Advances chain time past a judged market's dispute window. */
  async skipDisputeWindow(marketId: bigint): Promise<void> {
    await this.skipTo((await this.getTimestamp()) + (await this.getTerms(marketId)).disputeWindow + 1);
  }
}
