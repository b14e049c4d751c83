# Source this file to put the pinned toolchain on PATH. `scripts/install.sh` installs it.

CONSTRUE_ROOT="$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)"
CONSTRUE_CACHE="${CONSTRUE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/construe}"

# Each directory's name depends on the pinned versions, so that changing a version reinstalls.
CONSTRUE_CONDA_PREFIX="$CONSTRUE_CACHE/conda-$(cksum <"$CONSTRUE_ROOT/environment.yml" | cut -d' ' -f1)"
CONSTRUE_GECKODRIVER_VERSION=0.37.1
CONSTRUE_GECKODRIVER_PREFIX="$CONSTRUE_CACHE/geckodriver-$CONSTRUE_GECKODRIVER_VERSION"
CONSTRUE_BINDGEN_VERSION="$(sed -n 's/^wasm-bindgen = "=\(.*\)"/\1/p' "$CONSTRUE_ROOT/Cargo.toml")"
CONSTRUE_CRATES="wasm-bindgen-cli@$CONSTRUE_BINDGEN_VERSION wasm_split_cli_support@0.2.4"
CONSTRUE_CRATES_PREFIX="$CONSTRUE_CACHE/crates-$(cksum <<<"$CONSTRUE_CRATES" | cut -d' ' -f1)"

export PATH="$CONSTRUE_ROOT/node_modules/.native:$CONSTRUE_CONDA_PREFIX/bin:$CONSTRUE_CRATES_PREFIX/bin:$CONSTRUE_GECKODRIVER_PREFIX/bin:$CONSTRUE_ROOT/node_modules/.bin:$PATH"
export CARGO_BUILD_BUILD_DIR="${CARGO_BUILD_BUILD_DIR:-$CONSTRUE_CACHE/build}"
# Panic messages contain source paths. Without this, CARGO_HOME would be published in the site and change its CID.
export CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUSTFLAGS="--remap-path-prefix=${CARGO_HOME:-$HOME/.cargo}=cargo"
export FOUNDRY_SOLC="$CONSTRUE_ROOT/scripts/solc"
# solc is slow, so checkouts share its output.
export FOUNDRY_OUT="$CONSTRUE_CACHE/forge/out" FOUNDRY_CACHE_PATH="$CONSTRUE_CACHE/forge/cache"
