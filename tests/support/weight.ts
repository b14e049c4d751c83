// Measures what a visitor downloads of `dist/`.

import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import type { Page } from "@playwright/test";

export interface Size {
  raw: number;
  gzipped: number;
  paths: string[];
}

export function measureSize(paths: string[]): Size {
  const files = paths.map((path) => readFileSync(path));
  const sumSizes = (getSize: (file: Buffer) => number) => files.reduce((sum, file) => sum + getSize(file), 0);
  return { raw: sumSizes((file) => file.length), gzipped: sumSizes((file) => gzipSync(file).length), paths };
}

/** Measures the files that `page` and its worker request for `route`, until an audit has passed. */
export async function measureLinkSize(page: Page, site: string, route: string): Promise<Size> {
  const paths = new Set<string>();
  page.context().on("request", (request) => {
    const [url] = request.url().split("#");
    if (url.startsWith(site)) paths.add(`dist/${url.slice(site.length) || "index.html"}`);
  });
  await page.goto(`${site}#${route}`);
  await page.waitForFunction(() => /Verified|Terms checked/.test(document.querySelector("main")?.textContent ?? ""));
  return measureSize([...paths]);
}
