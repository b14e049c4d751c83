import { readdirSync } from "node:fs";
import { expect, test } from "./support";
import { measureLinkSize, measureSize, type Size } from "./support/weight";

const KB = 1_000;

function expectWithinBudget({ raw, gzipped }: Size, rawKb: number, gzippedKb: number): void {
  test.info().annotations.push({ type: "bytes", description: JSON.stringify({ raw, gzipped }) });
  expect(raw).toBeLessThanOrEqual(rawKb * KB);
  expect(gzipped).toBeLessThanOrEqual(gzippedKb * KB);
}

const listChunkNames = ({ paths }: Size) => paths.flatMap((path) => path.match(/(\w+)\.\w+\.wasm/)?.[1] ?? []).sort();

test("the first view stays within its budget", async ({ page, chain, devnet }) => {
  await chain.judgeMarket(await chain.createMarket());
  const size = await measureLinkSize(page, devnet.site, "/");
  expect(listChunkNames(size)).toEqual(["first"]);
  expectWithinBudget(size, 1_300, 500);
});

test("a link to a market stays within its budget", async ({ page, chain, devnet }) => {
  const id = await chain.createMarket();
  await chain.judgeMarket(id);
  const size = await measureLinkSize(page, devnet.site, `/market/${id}`);
  expect(listChunkNames(size)).toEqual(["first", "market", "shared"]);
  expectWithinBudget(size, 1_500, 600);
});

test("the whole site stays within its budget", () => {
  const entries = readdirSync("dist", { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  expectWithinBudget(measureSize(entries.map(({ parentPath, name }) => `${parentPath}/${name}`)), 3_000, 1_400);
});
