// Serves the debug site on loopback against a running devnet, and rebuilds it when a source file changes.
// Usage: node scripts/site/watch.js PORT DEVNET_RPC_URL

import { once } from "node:events";
import { globSync, readFileSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { extname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { buildAssets, buildCode } from "./debug.js";

const POLL_INTERVAL_MS = 200;
const CONTENT_TYPES = {
  ".css": "text/css",
  ".html": "text/html",
  ".js": "text/javascript",
  ".json": "application/json",
  ".svg": "image/svg+xml",
};
const STAGES = [
  { name: "assets", build: buildAssets, sources: ["index.html", "public/**/*.!(js)"] },
  {
    name: "code",
    build: buildCode,
    sources: ["Cargo.*", "build.rs", "public/*.js", "{src,frameworks,crates/client,crates/protocol}/**"],
  },
];

const [port, rpcUrl] = process.argv.slice(2);
const files = new Map([["live-reload.js", readFileSync(`${import.meta.dirname}/live-reload.js`)]]);
const eventStreams = new Set();

async function fetchDeployments() {
  try {
    const response = await fetch(new URL("deployments.json", rpcUrl), { signal: AbortSignal.timeout(5000) });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return await response.text();
  } catch (error) {
    const reason = (error.cause ?? error).message;
    throw new Error(`no devnet at ${rpcUrl} (${reason}); run \`make dev\` in another terminal, or set RPC_URL`);
  }
}

async function handleRequest(request, response) {
  const name = request.url.split("?")[0].slice(1) || "index.html";
  if (name === "live-reload") {
    response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
    eventStreams.add(response);
    return response.on("close", () => eventStreams.delete(response));
  }
  let content = name === "deployments.json" ? await fetchDeployments() : files.get(name);
  if (content === undefined) return response.writeHead(404).end();
  if (name === "index.html") content = content.replace("</head>", '<script src="live-reload.js"></script></head>');
  const contentType = CONTENT_TYPES[extname(name)] ?? "application/octet-stream";
  response.writeHead(200, { "content-type": contentType, "cache-control": "no-store" }).end(content);
}

/** Runs `stage` and sends the names of the changed files to each open tab. A failure keeps the previous files. */
async function rebuildStage(stage) {
  const startTime = performance.now();
  try {
    const isChanged = ([name, content]) =>
      !files.has(name) || !Buffer.from(content).equals(Buffer.from(files.get(name)));
    const changedFiles = new Map((await stage.build()).filter(isChanged));
    for (const [name, content] of changedFiles) files.set(name, content);
    for (const stream of eventStreams) stream.write(`data: ${JSON.stringify([...changedFiles.keys()])}\n\n`);
    console.log(`Built ${stage.name} in ${((performance.now() - startTime) / 1000).toFixed(1)} s`);
  } catch (error) {
    console.error(`error: ${error.message}`);
  }
}

/** Rebuilds `stage` if its sources have changed. Polling also detects saves by rename, and edits during a build. */
async function pollStage(stage) {
  const paths = globSync(stage.sources);
  const fingerprint = paths.map((path) => [path, statSync(path, { throwIfNoEntry: false })?.mtimeMs]).join();
  if (fingerprint === stage.fingerprint) return;
  stage.fingerprint = fingerprint;
  await rebuildStage(stage);
}

const server = createServer((request, response) =>
  handleRequest(request, response).catch((error) => {
    console.error(`error: ${error.message}`);
    response.writeHead(502).end();
  }),
);
try {
  await fetchDeployments();
  await once(server.listen(Number(port), "127.0.0.1"), "listening");
} catch (error) {
  console.error(`error: ${error.message}${error.code === "EADDRINUSE" ? "; set PORT to a free port" : ""}`);
  process.exit(1);
}

await Promise.all(STAGES.map(pollStage));
console.log(`Serving http://127.0.0.1:${server.address().port}/ and watching for changes. Ctrl-C stops it.`);
await Promise.all(
  STAGES.map(async (stage) => {
    while (true) await sleep(POLL_INTERVAL_MS).then(() => pollStage(stage));
  }),
);
