#!/usr/bin/env bash
# Installs the missing parts of the pinned toolchain. --release adds the wasm splitter; --browser, the browsers.
set -euo pipefail
source "$(dirname "$0")/env.sh"
cd "$CONSTRUE_ROOT"

# Exits unless `command` is on PATH at `min_version` or later.
require_version() {
  local command=$1 min_version=$2 download_url=$3 version
  version=$("$command" --version 2>/dev/null | grep -oE '[0-9]+(\.[0-9]+)+' | head -1) || true
  if ! printf '%s\n' "$min_version" "$version" | sort --version-sort --check=quiet; then
    echo "error: Construe needs $command $min_version or later, and found ${version:-none}. Get it from $download_url" >&2
    exit 1
  fi
}
require_version rustc 1.100 https://rustup.rs
require_version node 26 https://nodejs.org

[[ -d "$(rustc --print target-libdir --target wasm32-unknown-unknown)" ]] || rustup target add wasm32-unknown-unknown

if [[ ! -e "$CONSTRUE_CONDA_PREFIX/.complete" ]]; then
  if ! command -v micromamba >/dev/null; then
    echo "error: micromamba is not on PATH. It installs Trunk, Kubo and jq." >&2
    echo "Get it from https://mamba.readthedocs.io, then run this command again." >&2
    exit 1
  fi
  echo "Installing Trunk, Kubo, jq and xz into $CONSTRUE_CONDA_PREFIX" >&2
  rm -rf "$CONSTRUE_CONDA_PREFIX"
  micromamba create --yes --quiet --prefix "$CONSTRUE_CONDA_PREFIX" --file environment.yml >&2
  touch "$CONSTRUE_CONDA_PREFIX/.complete"
fi

if ! cmp -s package-lock.json node_modules/.installed-lock; then
  echo "Installing Foundry, solc, wasm-opt and Playwright into node_modules" >&2
  npm ci >&2
  # Foundry's npm launchers wrap each tool in a Node process, which does not forward signals.
  mkdir -p node_modules/.native
  for tool in anvil cast forge; do
    binary=$(echo node_modules/@foundry-rs/"$tool"-*/bin/"$tool")
    chmod +x "$binary"
    ln -sf "../../$binary" "node_modules/.native/$tool"
  done
  cp package-lock.json node_modules/.installed-lock
fi

# Builds `binary` from `crate` unless it is installed. Further arguments go to `cargo install`.
install_binary() {
  local binary=$1 crate=$2
  [[ ! -x "$CONSTRUE_CRATES_PREFIX/bin/$binary" ]] || return 0
  echo "Building $binary into $CONSTRUE_CRATES_PREFIX" >&2
  cargo install --locked --root "$CONSTRUE_CRATES_PREFIX" "$crate" --bin "$binary" "${@:3}"
}
read -r bindgen_crate splitter_crate <<<"$CONSTRUE_CRATES"

# Most of wasm-bindgen-cli's dependencies belong to its test runner: omit TLS, and optimise only those that process wasm.
bindgen_flags=(--no-default-features --debug --config=profile.dev.{debug,debug-assertions,incremental}=false)
for package in leb128fmt rustc-demangle walrus wasm-bindgen-cli-support wasm-encoder wasmparser; do
  bindgen_flags+=("--config=profile.dev.package.$package.opt-level=1")
done
install_binary wasm-bindgen "$bindgen_crate" "${bindgen_flags[@]}"

if [[ "${1:-}" == --release ]]; then
  install_binary wasm-split-cli "$splitter_crate" --features build-binary
fi

# Checkouts share one build directory and Cargo compares modification times, so it would reuse another checkout's output.
if [[ "$(cat "$CARGO_BUILD_BUILD_DIR/checkout" 2>/dev/null)" != "$CONSTRUE_ROOT" ]]; then
  find build.rs src crates bench -name '*.rs' -exec touch {} +
  mkdir -p "$CARGO_BUILD_BUILD_DIR"
  echo "$CONSTRUE_ROOT" >"$CARGO_BUILD_BUILD_DIR/checkout"
fi

[[ "${1:-}" == --browser ]] || exit 0

can_use_apt() { [[ $EUID == 0 ]] && command -v apt-get >/dev/null; }
install_debian_packages() {
  echo "Installing $*" >&2
  apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@" >/dev/null
}

if ! command -v chromium-headless-shell >/dev/null; then
  if can_use_apt; then install_debian_packages chromium-headless-shell; else playwright install --only-shell chromium; fi
fi

# Firefox and WebKit are optional: tests/engines.spec.ts skips an engine whose executables are missing.
if can_use_apt; then
  command -v firefox-esr firefox >/dev/null ||
    install_debian_packages --no-install-recommends firefox-esr ||
    echo "warning: firefox-esr could not be installed, so the Firefox test will be skipped" >&2
  { command -v WebKitWebDriver && command -v Xvfb; } >/dev/null ||
    install_debian_packages --no-install-recommends webkit2gtk-driver xvfb ||
    echo "warning: webkit2gtk-driver and xvfb could not be installed, so the WebKit test will be skipped" >&2
fi
if command -v firefox-esr firefox >/dev/null && [[ ! -x "$CONSTRUE_GECKODRIVER_PREFIX/bin/geckodriver" ]]; then
  echo "Installing geckodriver into $CONSTRUE_GECKODRIVER_PREFIX" >&2
  rm -rf "$CONSTRUE_GECKODRIVER_PREFIX"
  micromamba create --yes --quiet --prefix "$CONSTRUE_GECKODRIVER_PREFIX" --override-channels --channel conda-forge \
    "geckodriver=$CONSTRUE_GECKODRIVER_VERSION" >&2 ||
    echo "warning: geckodriver could not be installed, so the Firefox test needs one on PATH" >&2
fi
