#!/usr/bin/env bash
# Writes each contract's ABI and bytecode to crates/protocol/abi (the emulator's to crates/devnet/abi), so that
# Rust builds need no Solidity compiler, and its size to contracts/snapshots/bytecode-size.json.
# With --check, writes nothing and fails if those files are stale.
set -euo pipefail
source "$(dirname "$0")/env.sh"
cd "$CONSTRUE_ROOT/contracts"

output_directory=$(mktemp -d)
trap 'rm -rf "$output_directory"' EXIT
mkdir "$output_directory/protocol" "$output_directory/devnet"

forge build --quiet --skip test

# An artifact has only its own file's AST, and node ids differ between compiler runs. So an inherited immutable is
# named by the distance of its id from that of the abstract contract that declares it, which does not differ.
inherited_immutables=$(
  for source in $(grep -rl '^abstract contract ' src); do
    name=$(basename "$source" .sol)
    jq '.ast.nodes[] | select(.abstract) | .id as $contract_id
      | .nodes[] | select(.mutability == "immutable") | {name, distance: ($contract_id - .id)}' \
      "$FOUNDRY_OUT/$name.sol/$name.json"
  done | jq --slurp .
)

for source in $(grep -rl '^contract ' src); do
  name=$(basename "$source" .sol)
  [[ "$source" == src/emulator/* ]] && crate=devnet || crate=protocol
  jq --argjson inherited "$inherited_immutables" '
    ([(.ast.nodes[].linearizedBaseContracts // [] | .[1:][]) as $base_id
        | $inherited[] | {key: ($base_id - .distance | tostring), value: .name}]
      + [.ast | .. | objects | select(.mutability == "immutable") | {key: (.id | tostring), value: .name}]
      | from_entries) as $names
    | {
        abi,
        bytecode: .bytecode.object,
        deployedBytecode: .deployedBytecode.object,
        immutables: (.deployedBytecode.immutableReferences // {} | to_entries
          | map(select($names[.key]) | {key: $names[.key], value: [.value[].start]}) | sort_by(.key) | from_entries)
      }' "$FOUNDRY_OUT/$name.sol/$name.json" >"$output_directory/$crate/$name.json"
  size=$(jq '(.deployedBytecode | length - 2) / 2' "$output_directory/$crate/$name.json")
  if ((size > 24576)); then
    echo "error: $name is $size bytes; the limit is 24576" >&2
    exit 1
  fi
  echo "{\"$name\": $size}" >>"$output_directory/sizes"
done
jq --slurp --sort-keys add "$output_directory/sizes" >"$output_directory/bytecode-size.json"

if [[ "${1:-}" == --check ]]; then
  diff "$output_directory/bytecode-size.json" snapshots/bytecode-size.json ||
    { echo "error: contracts/snapshots/bytecode-size.json is stale; run make contracts" >&2; exit 1; }
else
  cp "$output_directory/bytecode-size.json" snapshots/
fi

for crate in protocol devnet; do
  committed_directory=../crates/$crate/abi
  if [[ "${1:-}" == --check ]]; then
    diff -rq "$output_directory/$crate" "$committed_directory" ||
      { echo "error: crates/$crate/abi is stale; run make contracts" >&2; exit 1; }
  else
    rm -rf "$committed_directory"
    cp -r "$output_directory/$crate" "$committed_directory"
  fi
done
