#!/usr/bin/env bash
# Writes the bundle that the site offers as a recorded market, from a fresh devnet. A bundle identifies its
# contracts' bytecode, so run this after changing a contract.
set -euo pipefail
source "$(dirname "$0")/env.sh"
cd "$CONSTRUE_ROOT"

make --silent tools
cargo build --locked --package construe
coproc devnet { exec target/debug/construe devnet --json --port 0; }
trap 'kill "$devnet_PID"; wait' EXIT
read -r devnet_info <&"${devnet[0]}"
target/debug/construe verify 3 --deployments "$(jq -r .rpc <<<"$devnet_info")/deployments.json" \
  --out public/recorded-market.json
