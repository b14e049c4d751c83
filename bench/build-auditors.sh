#!/usr/bin/env bash
# Builds both sides of the audit benchmark into target/auditors. Ours gets the site's profile and optimiser.
set -euo pipefail
source "$(dirname "$0")/../scripts/env.sh"
cd "$CONSTRUE_ROOT"

out=target/auditors
cargo build --locked --profile site --target wasm32-unknown-unknown --package construe-bench-auditor
wasm-bindgen --target web --no-typescript --out-dir "$out" --out-name ours \
  target/wasm32-unknown-unknown/site/construe_bench_auditor.wasm
wasm-opt -Oz "$out/ours_bg.wasm" -o "$out/ours_bg.wasm"
esbuild bench/browser/peer.ts --bundle --minify --format=esm --log-level=warning --outfile="$out/peer.js"
