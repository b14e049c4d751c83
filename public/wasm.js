// Fetches the wasm chunks. The build replaces BUILD in their names with its id.

import { XzReadableStream } from "xz-decompress";

/** Streams the chunk `name` through the decompressor, ignoring the gateway's content type. */
export async function fetchChunk(name) {
  const path = `${name}.BUILD.wasm.xz`;
  const response = await fetch(path);
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  // A debug build's chunk is not compressed.
  const wasm = path.endsWith(".xz") ? new XzReadableStream(response.body) : response.body;
  // The decompressor runs one stream at a time, so a chunk that waits unread for `shared` would block it.
  const buffer = new TransformStream({}, undefined, { highWaterMark: Infinity });
  return new Response(wasm.pipeThrough(buffer), { headers: { "content-type": "application/wasm" } });
}
