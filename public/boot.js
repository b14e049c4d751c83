// Runs before the first paint: applies the saved theme, then starts the wasm.

try {
  const theme = JSON.parse(localStorage.getItem("construe.theme"))?.value;
  if (theme) document.documentElement.dataset.theme = theme;
} catch {
  // Without storage the page follows the system's theme.
}

const parsed = new Promise((resolve) => document.addEventListener("DOMContentLoaded", resolve));

async function showError(text) {
  await parsed;
  const message = document.getElementById("boot-message");
  message.className = "notice bad";
  message.textContent = text;
  document.querySelector("#boot .cards").remove();
}

function findMissingFeature() {
  if (!window.WebAssembly) return "WebAssembly";
  // A module that declares only the function type (v128, externref) -> ().
  const probe = Uint8Array.of(0, 97, 115, 109, 1, 0, 0, 0, 1, 6, 1, 96, 2, 123, 111, 0);
  if (!WebAssembly.validate(probe)) return "WebAssembly SIMD";
}

async function startApp() {
  // A deep link preloads its page's chunks.
  const chunkNames = ["shared", /^#\/(market|embed)\//.test(location.hash) ? "market" : "later"];
  for (const name of /^#\/\w/.test(location.hash) ? chunkNames : []) {
    const preload = { rel: "preload", as: "fetch", crossOrigin: "", href: `${name}.BUILD.wasm.xz` };
    document.head.append(Object.assign(document.createElement("link"), preload));
  }
  const app = await import("./app.BUILD.js");
  const [module] = await Promise.all([app.compileFirstChunk(), parsed]);
  await app.default({ module_or_path: module });
}

const missingFeature = findMissingFeature();
if (missingFeature) {
  showError(
    `This browser lacks ${missingFeature}. Construe needs iOS or Safari 16.4, Chrome 111, Firefox 121 or later. In Lockdown Mode, exclude this site.`,
  );
} else {
  startApp().catch((error) =>
    showError(`Construe could not be loaded from this gateway. Reload, or open it on another one. (${error.message})`),
  );
}
