// Trunk's post-build hook. Trunk cannot split a wasm module, so this replaces its wasm and JavaScript with a split build.

import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import { mkdtempDisposableSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { bundleLoader, LAZY_CHUNKS, substituteBuildId } from "./loader.js";

const CARGO_OUTPUT = "target/wasm32-unknown-unknown/site/construe-app.wasm";

const outputDirectory = process.env.TRUNK_STAGING_DIR;
using temporaryDirectory = mkdtempDisposableSync(`${tmpdir()}/construe-`);
const bindingsDirectory = temporaryDirectory.path;
const runCommand = (command, ...args) => execFileSync(command, args, { stdio: "inherit" });

/** Kubo does not compress responses, so each chunk is stored compressed and public/wasm.js decompresses it. */
function buildChunk(name, fileName) {
  const path = `${bindingsDirectory}/${fileName}`;
  // Sorting by name makes the instances of a generic function adjacent, which shortens the compressor's distances.
  runCommand("wasm-opt", "-Oz", "--reorder-functions-by-name", "--strip-debug", "--strip-producers", path, "-o", path);
  runCommand("xz", "--threads=1", "--check=crc32", "--lzma2=preset=9e,dict=2MiB,lc=4,pb=0", path);
  return [`${name}.BUILD.wasm.xz`, readFileSync(`${path}.xz`)];
}

runCommand("wasm-split-cli", CARGO_OUTPUT, bindingsDirectory, "--out-name=bindings");
const bindgenFlags = ["--target=web", "--keep-lld-exports", "--no-demangle", `--out-dir=${bindingsDirectory}`];
runCommand("wasm-bindgen", `${bindingsDirectory}/bindings.wasm`, ...bindgenFlags);

// The splitter's loader would request each chunk uncompressed and without the build id.
const splitLoaderPath = `${bindingsDirectory}/__wasm_split.js`;
const splitFileNames = new Map();
const splitLoader = readFileSync(splitLoaderPath, "utf8").replaceAll(
  /fetch\(new URL\("\.\/((?:split_(\w+)|\w+)\.wasm)", import\.meta\.url\)\)/g,
  (_, fileName, name = "shared") => {
    splitFileNames.set(name, fileName);
    return `fetchChunk("${name}")`;
  },
);
writeFileSync(splitLoaderPath, `import { fetchChunk } from "wasm.js";\n${splitLoader}`);

/** Joins the page's stylesheets into one file, which takes one request and compresses better. */
function joinStylesheets(page) {
  const linkPattern = /<link [^>]*href=["']?\.\/(\w+\.css)[^>]*>/g;
  const paths = Array.from(page.matchAll(linkPattern), ([, name]) => `${outputDirectory}/${name}`);
  const stylesheet = paths.map((path) => readFileSync(path, "utf8")).join("");
  for (const path of paths) rmSync(path);
  const links = ['<link rel="stylesheet" href="site.BUILD.css">'];
  return [
    ["site.BUILD.css", stylesheet],
    ["index.html", page.replaceAll(linkPattern, () => links.pop() ?? "")],
  ];
}

const files = [
  buildChunk("first", "bindings_bg.wasm"),
  ...LAZY_CHUNKS.map((name) => buildChunk(name, splitFileNames.get(name))),
  ...bundleLoader(bindingsDirectory, { minify: true }),
  ...joinStylesheets(readFileSync(`${outputDirectory}/index.html`, "utf8")),
];

// The chunks share one linear memory. A content hash in their names prevents linking chunks of different releases.
const buildId = hash("sha256", Buffer.concat(files.map(([, content]) => Buffer.from(content)))).slice(0, 12);
for (const [name, content] of substituteBuildId(files, buildId)) writeFileSync(`${outputDirectory}/${name}`, content);
for (const unsplitFile of ["construe-app.js", "construe-app_bg.wasm"]) rmSync(`${outputDirectory}/${unsplitFile}`);
