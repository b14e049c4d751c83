// Compiles a standard JSON input from stdin. solc uses one thread, so each core generates code for a share of the
// files. Every worker reads all the sources, which keeps the bytecode that of a single run.

import { once } from "node:events";
import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { isMainThread, parentPort, Worker, workerData } from "node:worker_threads";

const MAX_WORKERS = 4;

if (isMainThread) {
  const input = JSON.parse(readFileSync(0, "utf8"));
  const { outputSelection } = input.settings;
  const countImports = (path) => input.sources[path].content.split("\nimport ").length;
  // Sorted so that dealing them out gives each worker a similar load.
  const paths = Object.keys(input.sources).sort((left, right) => countImports(right) - countImports(left));
  const workerCount = Math.min(availableParallelism(), MAX_WORKERS);
  const compileShare = async (_, share) => {
    const selection = paths
      .filter((_, index) => index % workerCount === share)
      .map((path) => [path, outputSelection[path] ?? outputSelection["*"] ?? {}]);
    const settings = { ...input.settings, outputSelection: Object.fromEntries(selection) };
    const [output] = await once(new Worker(import.meta.filename, { workerData: { ...input, settings } }), "message");
    return JSON.parse(output);
  };
  const outputs = await Promise.all(Array.from({ length: workerCount }, compileShare));
  const getSource = (path, index) => [path, outputs[index % workerCount].sources?.[path]];
  const errors = new Map(outputs.flatMap(({ errors = [] }) => errors.map((error) => [error.formattedMessage, error])));
  const contracts = Object.assign({}, ...outputs.map((output) => output.contracts));
  const sources = Object.fromEntries(paths.map(getSource));
  process.stdout.write(JSON.stringify({ errors: [...errors.values()], contracts, sources }));
} else {
  const { default: solc } = await import("solc");
  parentPort.postMessage(solc.compile(JSON.stringify(workerData)));
}
