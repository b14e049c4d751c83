// Builds the debug site: one unoptimised wasm module. Usage: node scripts/site/debug.js OUTPUT_DIRECTORY
// Each stage returns its files as an array of `[name, content]`, so that watch.js can rerun it alone.

import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, relative, resolve } from "node:path";
import { bundleLoader, LAZY_CHUNKS, substituteBuildId } from "./loader.js";

const BUILD_ID = "debug";
const CARGO_OUTPUT = "target/wasm32-unknown-unknown/debug/construe-app.wasm";
const BINDINGS_DIRECTORY = "target/debug-bindings";

/** Compression would add seconds to each rebuild, so the debug chunks have no `.xz`. */
function substituteSuffixes(files) {
  const removeSuffix = (value) => (typeof value === "string" ? value.replaceAll(".wasm.xz", ".wasm") : value);
  return substituteBuildId(files, BUILD_ID).map((file) => file.map(removeSuffix));
}

async function runCommand(command, args, options) {
  const [exitCode, signal] = await once(spawn(command, args, { stdio: "inherit", ...options }), "exit");
  if (exitCode !== 0) throw new Error(`${command} failed with ${signal ?? `exit code ${exitCode}`}`);
}

/** Builds `index.html` and the stylesheets and static files that it links. */
export async function buildAssets() {
  // In the repository's root, Trunk would also build the Rust app and run the release hook.
  await using project = await fs.mkdtempDisposable(`${tmpdir()}/construe-`);
  const html = await fs.readFile("index.html", "utf8");
  await fs.writeFile(`${project.path}/index.html`, html.replace(/<link data-trunk rel="rust"[^>]*>/, ""));
  await fs.writeFile(`${project.path}/Trunk.toml`, "");
  await fs.symlink(resolve("public"), `${project.path}/public`);
  const flags = ["--log=error", "--offline=true", "--filehash=false", "--no-sri=true", "--public-url=./"];
  await runCommand("trunk", ["build", ...flags], { cwd: project.path });

  const outputDirectory = `${project.path}/dist`;
  const files = [];
  for (const entry of await fs.readdir(outputDirectory, { recursive: true, withFileTypes: true })) {
    const path = `${entry.parentPath}/${entry.name}`;
    const name = relative(outputDirectory, path);
    if (entry.isFile()) files.push([name, await fs.readFile(path, name === "index.html" ? "utf8" : null)]);
  }
  return substituteSuffixes(files);
}

/** Builds the wasm and the JavaScript that loads it. */
export async function buildCode() {
  await runCommand("cargo", ["build", "--locked", "--target=wasm32-unknown-unknown", "--package=construe-app"]);

  const wasmPath = `${BINDINGS_DIRECTORY}/${(await fs.stat(CARGO_OUTPUT)).mtimeMs}.wasm`;
  if (!(await fs.stat(wasmPath, { throwIfNoEntry: false }))) {
    await fs.rm(BINDINGS_DIRECTORY, { recursive: true, force: true });
    const flags = ["--target=web", "--no-typescript", "--out-name=bindings", `--out-dir=${BINDINGS_DIRECTORY}`];
    await runCommand("wasm-bindgen", [CARGO_OUTPUT, ...flags]);
    await fs.rename(`${BINDINGS_DIRECTORY}/bindings_bg.wasm`, wasmPath);
  }

  const files = [
    ["first.BUILD.wasm", await fs.readFile(wasmPath)],
    // A deep link preloads lazy chunks, which a debug build never instantiates.
    ...LAZY_CHUNKS.map((name) => [`${name}.BUILD.wasm`, ""]),
    ...bundleLoader(BINDINGS_DIRECTORY, { minify: false }),
  ];
  return substituteSuffixes(files);
}

if (import.meta.main) {
  const [outputDirectory] = process.argv.slice(2);
  try {
    if (!outputDirectory) throw new Error("missing argument OUTPUT_DIRECTORY");
    for (const [name, content] of [...(await buildAssets()), ...(await buildCode())]) {
      await fs.mkdir(dirname(`${outputDirectory}/${name}`), { recursive: true });
      await fs.writeFile(`${outputDirectory}/${name}`, content);
    }
  } catch (error) {
    console.error(`error: ${error.message}`);
    process.exitCode = 1;
  }
}
