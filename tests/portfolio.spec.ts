import { readFile } from "node:fs/promises";
import type { Locator } from "@playwright/test";
import { getAddress } from "viem";
import { DAY, expect, NO, test, YES } from "./support";
import { formatAmount, getDefinition } from "./support/market";

async function downloadText(button: Locator): Promise<string> {
  const [download] = await Promise.all([button.page().waitForEvent("download"), button.click()]);
  return readFile(await download.path(), "utf8");
}

test("Claim all pays winnings and refunds exactly, and profit counts the loss", async ({
  app,
  page,
  chain,
  devnet,
}) => {
  const { name, address } = devnet.deployment.devnet.accounts[0];
  const [won, lost] = [await chain.createMarket(), await chain.createMarket()];
  const voided = await chain.createMarket({ dossierSubjects: ["Unknown A", "Unknown B"] });
  await chain.buy(won, YES, 100, address);
  await chain.buy(lost, NO, 30, address);
  await chain.buy(voided, YES, 60, address);
  for (const id of [voided, lost, won]) await chain.judgeMarket(id);
  await chain.skipDisputeWindow(won);
  const expectedClaim = 187253187613843351548n + chain.toBaseUnits(60);

  // Another account sends the claim, so gas does not affect the balance.
  const initialBalance = await chain.getBalance(address);
  await app.open(`/portfolio/${address}`);
  await app.connect(devnet.deployment.devnet.accounts[1].name);
  const main = page.getByRole("main");
  await expect(getDefinition(main, "P&L")).toHaveText("+57.25 RITUAL");
  await app.getButton(`Claim all: ${formatAmount(expectedClaim)} RITUAL`).click();
  await expect(getDefinition(app.reviewDialog, "Winnings")).toHaveText("187.25 RITUAL");
  await expect(getDefinition(app.reviewDialog, "Refund")).toHaveText("60.00 RITUAL");
  await app.confirm();
  expect(await chain.getBalance(address)).toBe(initialBalance + expectedClaim);
  await expect(page.getByRole("region", { name: "To do" })).toBeHidden();
  await expect(getDefinition(main, "P&L")).toHaveText("+57.25 RITUAL");

  await app.open("/portfolio?tab=settled");
  await app.connect(name);
  await expect(page.locator("tbody tr")).toHaveText([/60\.00paid0\.00$/, /−30\.00$/, /187\.25paid\+87\.25$/]);
});

test("to-dos come by deadline, count in the header and export to a calendar", async ({ app, page, chain, devnet }) => {
  const { name, address } = devnet.deployment.devnet.accounts[2];
  const waiting = await chain.createMarket({ question: "Is anyone going to start this?" });
  const judged = await chain.createMarket({ question: "Is Pedri; on balance, the best?" });
  for (const id of [waiting, judged]) await chain.buy(id, NO, 10, address);
  await chain.judgeMarket(judged);
  await app.open("/portfolio");
  await app.connect(name);

  const todos = page.getByRole("region", { name: "To do" }).getByRole("listitem");
  await expect(todos).toHaveText([/^Check the verdict before disputes close/, /^Start the resolution/]);
  await expect(page.getByRole("link", { name: "Portfolio 2 to do" })).toBeVisible();
  const { verdictAt } = await chain.read<{ verdictAt: number }>("resolver", "resolution", judged);
  const due = new Date((verdictAt + DAY) * 1_000).toISOString().replace(/[-:]|\.000/g, "");
  const event = (await downloadText(todos.first().getByRole("button"))).replaceAll("\r\n ", "");
  expect(event).toContain(`\r\nDTSTART:${due}\r\n`);
  expect(event).toContain(": Is Pedri\\; on balance\\, the best?\r\n");
});

test("any address can be watched, and its CSV holds no formula", async ({ app, page, chain, devnet }) => {
  const { address } = devnet.deployment.devnet.accounts[1];
  const id = await chain.createMarket({ question: '=1+1, or "two"?' });
  await chain.buy(id, YES, 100, address);
  await app.open("/portfolio");
  const field = page.getByRole("textbox", { name: "Or see any address" });
  await field.fill(getAddress(address).replace(/[A-F]/, (letter) => letter.toLowerCase()));
  await field.press("Enter");
  await expect(field).toHaveAccessibleDescription(/checksum/);
  await field.fill(` ${address.toLowerCase()} `);
  await field.press("Enter");

  await expect(page.locator("tbody tr")).toHaveText([/187\.25 Yes · Trading.*100\.0096\.0\d187\.25at best−3\.9\d$/]);
  const [, row] = (await downloadText(app.getButton("Export CSV"))).split("\r\n");
  expect(row).toContain(`${id},"'=1+1, or ""two""?","Trading","187.25 Yes","RITUAL",100,96.0`);
  expect(row).toContain(",0,187.253187613843351548,-3.9");
});
