// The parts of the site's build that the release and debug builds share.

import { buildSync } from "esbuild";

/** The chunks that are loaded after `first`. `shared` holds the code that both of the others need. */
export const LAZY_CHUNKS = ["shared", "market", "later"];

// wasm-bindgen lists the splitter's module once for each chunk, with the same value.
const logOverride = { "duplicate-object-key": "silent" };

/** Bundles `public/app.js` with the `bindings.js` in `bindingsDirectory`, and `public/boot.js`. */
export function bundleLoader(bindingsDirectory, { minify }) {
  const bundleEntry = (entryPoint, options) =>
    buildSync({ entryPoints: [entryPoint], bundle: true, minify, logOverride, write: false, ...options }).outputFiles[0]
      .text;
  // boot.js must parse in the browsers that it reports as too old.
  const bootSyntax = { target: "es2017", supported: { "dynamic-import": true } };
  return [
    ["app.BUILD.js", bundleEntry("public/app.js", { format: "esm", nodePaths: [bindingsDirectory, "public"] })],
    ["boot.js", bundleEntry("public/boot.js", { format: "iife", external: ["./app.BUILD.js"], ...bootSyntax })],
  ];
}

/** Replaces the `.BUILD.` placeholder in the names and string contents of `files`, an array of `[name, content]`. */
export function substituteBuildId(files, buildId) {
  const substitute = (value) => (typeof value === "string" ? value.replaceAll(".BUILD.", `.${buildId}.`) : value);
  return files.map((file) => file.map(substitute));
}
