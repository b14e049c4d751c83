// The entry module of both the page and the audit worker. The page posts its compiled wasm module to the worker.

import start from "bindings.js";
import { fetchChunk } from "./wasm.js";

if ("WorkerGlobalScope" in globalThis) {
  addEventListener("message", ({ data }) => start({ module_or_path: data }).catch(reportError), { once: true });
}

export const compileFirstChunk = () => WebAssembly.compileStreaming(fetchChunk("first"));
export default start;
