#!/usr/bin/env bash
# Prints the directory of the gas peer's compiled contracts, fetching them first if needed.
# They are LGPL-3.0 and used only here. `npm pack` avoids the package's Truffle dependencies.
set -euo pipefail
source "$(dirname "$0")/../scripts/env.sh"

version=1.8.1
sha256=353561324f1ff7e068fa47adb5a9fda1b354f67b8bea88ee4dc0b5453d42ff5b
directory="$CONSTRUE_CACHE/gnosis-$version"

if [[ ! -d "$directory/package" ]]; then
  mkdir -p "$directory"
  cd "$directory"
  archive=$(npm pack --silent "@gnosis.pm/conditional-tokens-market-makers@$version")
  echo "$sha256  $archive" | shasum --algorithm 256 --check --quiet
  tar -xzf "$archive"
fi
echo "$directory/package/build/contracts"
