import {
  decodeFunctionData,
  encodeErrorResult,
  encodeFunctionData,
  getAddress,
  type Hex,
  keccak256,
  parseAbi,
  toHex,
} from "viem";
import { type App, type Chain, emitWalletEvent, expect, FUNDER, Rejection, test, type Wallet, YES } from "./support";
import { loadAbi } from "./support/chain";
import { MarketPage } from "./support/market";
import { type Call, WALLET_NAME } from "./support/wallet";

const UNMINED_HASH = keccak256(toHex("a transaction that is never mined"));

/** Opens a new market, connects, and reviews a buy of 10. */
async function reviewBuy(app: App, chain: Chain): Promise<bigint> {
  const [id, market] = [await chain.createMarket(), new MarketPage(app)];
  await app.open(`/market/${id}`);
  await app.connect();
  await market.fillOrder("Buy", "Yes", "10");
  await market.openReview();
  return id;
}

const clickConfirm = (app: App) => app.reviewDialog.getByRole("button", { name: "Confirm" }).click();

/** Returns the wallet's net deposit in market `id`. */
async function getDeposit(chain: Chain, id: bigint, wallet: Wallet): Promise<bigint> {
  return (await chain.read<{ net: bigint }>("market", "holding", id, wallet.address)).net;
}

/** Leaves a request without a reply. */
const neverReply = () => new Promise(() => {});

/** Broadcasts the next transaction, and then reports a timeout instead of its hash. */
function loseNextReply(wallet: Wallet): void {
  wallet.queueHandler("eth_sendTransaction", async (call: Call) => {
    await wallet.send(call);
    throw new Rejection({ code: -32603, message: "Request timed out" });
  });
}

const getSendRequests = (wallet: Wallet) => wallet.getRequestParams<[Call]>("eth_sendTransaction").flat();

function rejectWith(code: number, data?: unknown): () => never {
  return () => {
    throw new Rejection({ code, message: "The wallet's own words", data });
  };
}

test.describe("networks", () => {
  test("an unknown chain is added, even when its error code is nested, and then checked", { tag: "@phone" }, async ({
    app,
    wallet,
    chain,
  }) => {
    wallet.chainId = 1;
    wallet.queueHandler("wallet_switchEthereumChain", rejectWith(-32603, { originalError: { code: 4902 } }));
    wallet.setHandler("wallet_addEthereumChain", () => null);
    const id = await reviewBuy(app, chain);
    await app.confirm();

    expect(wallet.getRequestParams("wallet_addEthereumChain")).toMatchObject([
      [{ chainId: "0x310", rpcUrls: chain.deployment.rpcs }],
    ]);
    expect(wallet.getRequestParams("wallet_switchEthereumChain"), "adding did not select it").toHaveLength(2);
    expect(await getDeposit(chain, id, wallet)).toBe(chain.toBaseUnits(10));
  });

  test("a switch that claims success but did nothing sends nothing", async ({ app, wallet, chain }) => {
    wallet.setHandler("wallet_switchEthereumChain", () => null);
    await reviewBuy(app, chain);
    for (const chainIdValue of [1, "1", "0x1", "0x01"]) {
      wallet.setHandler("eth_chainId", () => chainIdValue);
      await clickConfirm(app);
      await expect(app.reviewDialog).toContainText("Your wallet is on chain 1, not 784.");
      await app.getButton("Try again").click();
    }
    expect(wallet.getRequestParams("eth_sendTransaction")).toEqual([]);

    wallet.requests.length = 0;
    wallet.setHandler("eth_chainId", () => 784);
    await app.confirm();
    expect(wallet.getRequestParams("wallet_switchEthereumChain"), "a number is the same chain").toEqual([]);
  });
});

test.describe("prompts", () => {
  test("a closed unlock window leaves the site usable", async ({ app, wallet }) => {
    wallet.queueHandler("eth_requestAccounts", neverReply);
    wallet.queueHandler("eth_requestAccounts", rejectWith(-32002));
    await app.open();
    await app.page.locator(".wallet-button").click();
    const dialog = app.page.getByRole("dialog", { name: "Wallet" });
    await app.getButton(WALLET_NAME).click();
    await expect(dialog).toContainText("Open your wallet to continue");
    await app.getButton(WALLET_NAME).click();
    await expect(dialog).toContainText("Your wallet is already waiting for you. Open it");
    await app.getButton(WALLET_NAME).click();
    await expect(app.page.locator(".wallet-button")).toContainText(wallet.address.slice(0, 6));
  });

  test("a revert reads the same in every wrapper, and a refusal can be retried", { tag: "@phone" }, async ({
    app,
    wallet,
    chain,
  }) => {
    const data = encodeErrorResult({ abi: parseAbi(["error Error(string)"]), args: ["sold out"] });
    const id = await reviewBuy(app, chain);
    wallet.queueHandler("eth_sendTransaction", rejectWith(4001));
    await clickConfirm(app);
    await expect(app.reviewDialog).toContainText("You declined the request in your wallet. Nothing was sent.");
    await expect(app.transactionList).toBeEmpty();
    await app.getButton("Try again").click();

    for (const wrapped of [data, { data }, { originalError: { data } }]) {
      wallet.queueHandler("eth_sendTransaction", rejectWith(-32603, wrapped));
      await clickConfirm(app);
      await expect(app.reviewDialog).toContainText("The contract said: sold out");
      await app.reviewDialog.getByRole("button", { name: "Close" }).click();
      await new MarketPage(app).openReview();
    }
    await app.confirm();
    expect(await getDeposit(chain, id, wallet)).toBe(chain.toBaseUnits(10));
  });

  test("nothing is sent from an account other than the one reviewed", async ({ app, wallet, chain }) => {
    await reviewBuy(app, chain);
    await expect(app.reviewDialog).toContainText("The simulation passed");
    wallet.setHandler("eth_accounts", () => [FUNDER]);
    await clickConfirm(app);
    await expect(app.reviewDialog).toContainText("The account changed");
    expect(wallet.getRequestParams("eth_sendTransaction")).toEqual([]);

    await emitWalletEvent(app.page, "accountsChanged", [FUNDER]);
    await expect(app.page.locator(".wallet-button")).toContainText(FUNDER.slice(0, 6));
  });

  test("a price that moves while the wallet is open costs only the network fee", async ({ app, wallet, chain }) => {
    const id = await reviewBuy(app, chain);
    const initialBalance = await wallet.getBalanceExcludingGas();
    wallet.queueHandler("eth_sendTransaction", async (call: Call) => {
      await chain.buy(id, YES, 300);
      return wallet.send(call);
    });
    await clickConfirm(app);
    await expect(app.reviewDialog).toContainText(/The price passed your limit.*You paid only the network fee/);
    expect(await wallet.getBalanceExcludingGas()).toBe(initialBalance);
  });
});

test.describe("a send request without a usable reply", () => {
  async function expectOneBuy(app: App, chain: Chain, id: bigint, wallet: Wallet): Promise<void> {
    await expect(app.reviewDialog).toBeHidden();
    await expect(app.transactionList).toContainText("Done");
    expect(await getDeposit(chain, id, wallet)).toBe(chain.toBaseUnits(10));
  }

  /** Confirms a buy that the wallet answers with a timeout, without broadcasting it. */
  async function leaveUnconfirmed(app: App, wallet: Wallet, chain: Chain): Promise<bigint> {
    const id = await reviewBuy(app, chain);
    wallet.queueHandler("eth_sendTransaction", rejectWith(-32603));
    await clickConfirm(app);
    await expect(app.reviewDialog).toContainText("It may have been sent");
    await expect(app.reviewDialog).not.toContainText("Nothing was sent");
    return id;
  }

  test("is found by its nonce when the wallet broadcasts and then times out", async ({ app, wallet, chain }) => {
    const id = await reviewBuy(app, chain);
    loseNextReply(wallet);
    await clickConfirm(app);
    await expectOneBuy(app, chain, id, wallet);
  });

  test("is found when the wallet never replies, behind another transaction", async ({ app, wallet, chain }) => {
    const id = await reviewBuy(app, chain);
    wallet.queueHandler("eth_sendTransaction", async (call: Call) => {
      await wallet.send({ to: FUNDER });
      await wallet.send(call);
      return neverReply();
    });
    await clickConfirm(app);
    await expectOneBuy(app, chain, id, wallet);
  });

  test("is mined once when the node's reply to a demo account is cut", async ({ app, chain, devnet }) => {
    const [id, market] = [await chain.createMarket(), new MarketPage(app)];
    const { name, address } = devnet.deployment.devnet.accounts[0];
    const requests: Call[] = [];
    await app.page.route(`${chain.deployment.rpcs[0]}/`, async (route) => {
      const body = route.request().postDataJSON();
      if (body?.method !== "eth_sendTransaction") return route.continue();
      requests.push(body.params[0]);
      await route.fetch();
      await route.abort("connectionreset");
    });
    await app.open(`/market/${id}`);
    await app.connect(name);
    const nonce = await chain.client.getTransactionCount({ address });
    await market.buy("Yes", "10");
    await app.page.unrouteAll({ behavior: "ignoreErrors" });

    expect(requests[0].nonce, "a repeat on another host cannot be mined too").toBe(toHex(nonce));
    expect((await chain.read<{ net: bigint }>("market", "holding", id, address)).net).toBe(chain.toBaseUnits(10));
  });

  test("is not sent again when it is mined during the retry", async ({ app, wallet, chain }) => {
    const id = await leaveUnconfirmed(app, wallet, chain);
    await app.getButton("Try again").click();
    await expect(app.reviewDialog).toContainText("An earlier “Buy Yes” may have been sent.");
    await wallet.send(getSendRequests(wallet)[0]);
    await expectOneBuy(app, chain, id, wallet);
    expect(getSendRequests(wallet)).toHaveLength(1);
  });

  test("is retried under the same nonce, so that only one attempt can be mined", async ({ app, wallet, chain }) => {
    const id = await leaveUnconfirmed(app, wallet, chain);
    await app.getButton("Try again").click();
    await app.confirm();
    expect(getSendRequests(wallet).map(({ nonce }) => nonce)).toEqual([undefined, "0x0"]);
    await expectOneBuy(app, chain, id, wallet);
    await expect(app.transactionList).not.toContainText("Unconfirmed");
  });

  test("survives a reload while the wallet is open, and blocks a second buy", async ({ app, wallet, chain }) => {
    const [id, market] = [await reviewBuy(app, chain), new MarketPage(app)];
    wallet.queueHandler("eth_sendTransaction", neverReply);
    await clickConfirm(app);
    await expect.poll(() => getSendRequests(wallet)).toHaveLength(1);
    await app.page.reload();
    await expect(app.transactionList).toContainText(/Unconfirmed.*Buy Yes.*It may have been sent/);

    await market.fillOrder("Buy", "Yes", "10");
    await market.openReview();
    await expect(app.getButton("Confirm again")).toBeVisible();
    await wallet.send(getSendRequests(wallet)[0]);
    await clickConfirm(app);
    await expect(app.reviewDialog).toContainText("Your account has sent a transaction since the earlier attempt.");
    await expect(app.transactionList).toContainText("Done");
    expect(getSendRequests(wallet)).toHaveLength(1);
    expect(await getDeposit(chain, id, wallet)).toBe(chain.toBaseUnits(10));
  });
});

test("a pending buy stays in view when its review is closed, and a repeat says so", { tag: "@phone" }, async ({
  app,
  wallet,
  chain,
}) => {
  const [id, market] = [await reviewBuy(app, chain), new MarketPage(app)];
  wallet.queueHandler("eth_sendTransaction", () => UNMINED_HASH);
  await clickConfirm(app);
  await expect(app.reviewDialog).toContainText("Pending");
  await app.reviewDialog.getByRole("button", { name: "Close" }).click();
  await expect(app.page.getByRole("dialog")).toHaveCount(0);
  await expect(app.transactionList.getByText("Pending")).toBeInViewport();

  await market.fillOrder("Buy", "Yes", "20");
  await expect(test.info().project.use.isMobile ? market.orderForm : app.transactionList).toContainText(
    /Pending.*Buy Yes/,
  );
  await market.openReview();
  await expect(app.reviewDialog).toContainText("You have already sent “Buy Yes”. This would be a second one.");
  await wallet.send(getSendRequests(wallet)[0]);
  await expect(app.transactionList).toContainText("Done");
  await expect(app.getButton("Confirm a second one")).toBeVisible();
  await app.reviewDialog.getByRole("button", { name: "Close" }).click();
  await expect(market.orderForm.getByRole("textbox", { name: "Amount" })).toHaveValue("20");
  expect(await getDeposit(chain, id, wallet)).toBe(chain.toBaseUnits(10));
});

test.describe("a pending transaction, across a reload", () => {
  async function leavePending(app: App, wallet: Wallet, chain: Chain): Promise<[bigint, Call]> {
    const id = await reviewBuy(app, chain);
    wallet.queueHandler("eth_sendTransaction", () => UNMINED_HASH);
    await clickConfirm(app);
    await expect(app.transactionList).toContainText("Pending");
    await app.page.reload();
    await expect(app.transactionList).toContainText("Pending");
    return [id, wallet.getRequestParams<[Call]>("eth_sendTransaction")[0][0]];
  }

  test("is done when a sped-up copy is mined", async ({ app, wallet, chain }) => {
    const [id, call] = await leavePending(app, wallet, chain);
    await wallet.send(call);
    await expect(app.transactionList).toContainText("Done");
    await expect(new MarketPage(app).position).toContainText("Shares of Yes");
    expect(await getDeposit(chain, id, wallet)).toBe(chain.toBaseUnits(10));
  });

  test("is still tracked in the form that release 1 stored", async ({ app, wallet, chain }) => {
    const [id, since] = [await chain.createMarket(), Number(await chain.client.getBlockNumber())];
    const args = [id, YES, chain.toBaseUnits(10), 0n, 2n ** 32n];
    const data = encodeFunctionData({ abi: loadAbi("market"), functionName: "buy", args });
    const transaction = {
      from: wallet.address,
      to: chain.getContractAddress("market"),
      value: toHex(chain.toBaseUnits(10)),
      data,
    };
    const stored = { version: 1, value: [{ title: "Buy Yes", id: UNMINED_HASH, transaction, nonce: 0, since }] };
    const key = `construe.pending.784.${getAddress(transaction.to)}`;
    await app.open(`/market/${id}`);
    await app.page.evaluate(([key, value]) => localStorage.setItem(key, value), [key, JSON.stringify(stored)]);
    await app.page.reload();
    await expect(app.transactionList).toContainText(/Pending.*Buy Yes/);
    await wallet.send(transaction);
    await expect(app.transactionList).toContainText("Done");
  });

  test("is cancelled when an empty self-send takes its nonce", async ({ app, wallet, chain }) => {
    const [id] = await leavePending(app, wallet, chain);
    await wallet.send({ to: wallet.address });
    await expect(app.transactionList).toContainText("Cancelled");
    expect(await getDeposit(chain, id, wallet)).toBe(0n);
  });
});

test.describe("a token of six decimals", () => {
  test.use({ devnetOptions: { token: 6 } });

  const decodeTokenCall = ({ data }: Call) => decodeFunctionData({ abi: loadAbi("token"), data: data ?? "0x" });

  async function expectExactSpend(chain: Chain, id: bigint, wallet: Wallet): Promise<void> {
    expect(await getDeposit(chain, id, wallet)).toBe(10_000_000n);
    expect(await chain.getBalance(wallet.address)).toBe(chain.toBaseUnits(1_990));
    expect(await chain.read("token", "allowance", wallet.address, chain.getContractAddress("market"))).toBe(0n);
  }

  test("is permitted for the exact amount under its own domain version", async ({ app, wallet, chain }) => {
    const id = await reviewBuy(app, chain);
    await expect(app.reviewDialog).toContainText("You sign an allowance of exactly 10.00 DEMO");
    await app.confirm();

    const signed = wallet.getRequestParams<[Hex, string]>("eth_signTypedData_v4").map(([, typed]) => JSON.parse(typed));
    expect(signed).toMatchObject([{ domain: { version: "2", chainId: 784 }, message: { value: "10000000" } }]);
    expect(wallet.sentHashes).toHaveLength(1);
    await expectExactSpend(chain, id, wallet);
  });

  test("is approved for the exact amount when its separator matches no domain", async ({ app, wallet, chain }) => {
    const separator = (await chain.read<Hex>("token", "DOMAIN_SEPARATOR")).slice(2);
    await app.page.route(`${chain.deployment.rpcs[0]}/`, async (route) => {
      const response = await route.fetch();
      await route.fulfill({ response, body: (await response.text()).replaceAll(separator, "11".repeat(32)) });
    });
    const id = await reviewBuy(app, chain);
    await expect(app.reviewDialog).toContainText("You approve exactly 10.00 DEMO first");
    await app.confirm();
    await app.page.unrouteAll({ behavior: "ignoreErrors" });

    expect(wallet.getRequestParams("eth_signTypedData_v4")).toEqual([]);
    const [approve] = wallet.getRequestParams<[Call]>("eth_sendTransaction").flat();
    expect(decodeTokenCall(approve)).toMatchObject({ functionName: "approve", args: { 1: 10_000_000n } });
    await expectExactSpend(chain, id, wallet);
  });

  for (const [cause, reply] of [
    ["error 4200", rejectWith(4200)],
    ["error -32601", rejectWith(-32601)],
    ["an internal error", rejectWith(-32603)],
    ["a signature that the token rejects", () => `0x${"11".repeat(64)}1b`],
  ] as const) {
    test(`is approved when the permit request returns ${cause}`, async ({ app, wallet, chain }) => {
      wallet.setHandler("eth_signTypedData_v4", reply);
      const id = await reviewBuy(app, chain);
      await app.confirm();
      expect(decodeTokenCall(getSendRequests(wallet)[0])).toMatchObject({
        functionName: "approve",
        args: { 1: 10_000_000n },
      });
      await expectExactSpend(chain, id, wallet);
    });
  }

  test("is not approved when the permit is declined", async ({ app, wallet, chain }) => {
    wallet.setHandler("eth_signTypedData_v4", rejectWith(4001));
    await reviewBuy(app, chain);
    await clickConfirm(app);
    await expect(app.reviewDialog).toContainText("You declined the request in your wallet. Nothing was sent.");
    expect(getSendRequests(wallet)).toEqual([]);
  });

  test("reports an approval that was mined without a reply, if the buy is declined", async ({ app, wallet, chain }) => {
    wallet.setHandler("eth_signTypedData_v4", rejectWith(4200));
    loseNextReply(wallet);
    wallet.queueHandler("eth_sendTransaction", rejectWith(4001));
    const id = await reviewBuy(app, chain);
    await clickConfirm(app);
    await expect(app.reviewDialog).toContainText("An approval of 10.00 DEMO was mined, but “Buy Yes” was not sent.");
    await app.getButton("Try again").click();
    await app.confirm();
    expect(wallet.sentHashes).toHaveLength(2);
    await expectExactSpend(chain, id, wallet);
  });

  for (const knowsId of [true, false]) {
    const source = knowsId ? "its id" : "its nonce";
    test(`is batched under the capability 0x0, and found by ${source} without a reply`, async ({
      app,
      wallet,
      chain,
    }) => {
      wallet.setHandler("wallet_getCapabilities", () => ({ "0x0": { atomic: { status: "supported" } } }));
      wallet.queueHandler("wallet_sendCalls", async (batch: { id: Hex; calls: Call[] }) => {
        // `FUNDER` pays for a batch that is found by its id, so the account's nonce shows nothing.
        const transactionHash = knowsId ? (await chain.buy(id, YES, 10)).transactionHash : undefined;
        if (!knowsId) for (const call of batch.calls) await wallet.send(call);
        wallet.setHandler("wallet_getCallsStatus", (requestedId: Hex) =>
          transactionHash && requestedId === batch.id
            ? { status: 200, receipts: [{ transactionHash }] }
            : rejectWith(5730)(),
        );
        throw new Rejection({ code: -32603, message: "Request timed out" });
      });
      const id = await reviewBuy(app, chain);
      await app.confirm();
      await expect(app.transactionList).toContainText("Done");
      expect(wallet.getRequestParams("wallet_sendCalls")).toHaveLength(1);
      if (!knowsId) await expectExactSpend(chain, id, wallet);
    });
  }

  test("is approved when the wallet rejects the batch that it offered", async ({ app, wallet, chain }) => {
    wallet.setHandler("wallet_getCapabilities", () => ({ "0x310": { atomic: { status: "supported" } } }));
    const id = await reviewBuy(app, chain);
    await app.confirm();
    expect(wallet.getRequestParams("wallet_sendCalls")).toHaveLength(1);
    await expectExactSpend(chain, id, wallet);
  });

  test("goes in one EIP-5792 batch where the wallet offers that", async ({ app, wallet, chain }) => {
    wallet.setHandler("wallet_getCapabilities", () => ({ "0x310": { atomic: { status: "supported" } } }));
    wallet.queueHandler("wallet_sendCalls", () => ({ id: "0x01" }));
    wallet.queueHandler("wallet_getCallsStatus", () => ({ status: 400 }));
    const id = await reviewBuy(app, chain);
    await clickConfirm(app);
    await expect(app.reviewDialog).toContainText("Your wallet did not send it. Nothing changed.");
    await app.reviewDialog.getByRole("button", { name: "Close" }).click();

    // The test's account is a plain key, so its batch is two transactions.
    wallet.queueHandler("wallet_sendCalls", async ({ calls }: { calls: Call[] }) => {
      for (const call of calls) await wallet.send(call);
      return { id: "0x02" };
    });
    wallet.queueHandler("wallet_getCallsStatus", () => ({ status: 100 }));
    wallet.setHandler("wallet_getCallsStatus", () => ({
      status: 200,
      receipts: wallet.sentHashes.map((transactionHash) => ({ transactionHash })),
    }));
    await new MarketPage(app).openReview();
    await app.confirm();

    const batch = wallet.getRequestParams<[{ calls: Call[] }]>("wallet_sendCalls").flat()[1];
    expect(batch).toMatchObject({ version: "2.0.0", chainId: "0x310", atomicRequired: true });
    expect(decodeTokenCall(batch.calls[0]).args?.[1]).toBe(10_000_000n);
    expect([
      ...wallet.getRequestParams("eth_sendTransaction"),
      ...wallet.getRequestParams("eth_signTypedData_v4"),
    ]).toEqual([]);
    await expectExactSpend(chain, id, wallet);
  });
});
