#!/usr/bin/env bash
# Gives each fuzz target valid inputs to start from, most of them cut from the site's recorded market.
set -euo pipefail
cd "$(dirname "$0")"
mkdir -p corpus/{bundle,framework,ipfs,proof,reply,typed}
recorded=../public/recorded-market.json
template=../frameworks/_template

text_of() { jq -j --arg kind "$1" '.journal[] | select(.step.kind == $kind) | .text' "$recorded"; }
unhex() { printf '%b' "$(sed 's/^0x//; s/../\\x&/g')"; }
repeat() { printf "%$2s" | sed "s/ /$1/g"; }

jq -c . "$recorded" >corpus/bundle/whole
jq -c 'del(.framework, .code)' "$recorded" >corpus/bundle/short

jq -r .framework.tarball "$recorded" | unhex >corpus/framework/tar
gzip <corpus/framework/tar >corpus/framework/gzip
{ cat $template/manifest.json; printf '\0'; cat $template/schemas/dossierV1.json; printf '\0'; text_of dossierAccepted; } \
  >corpus/framework/parts

# Links to identity CIDs carry their own blocks: a file, a directory, a shard, and a CAR of the empty block.
link=0a050155000178
unhex <<<"1207${link}0a06080218012001" >corpus/ipfs/file
unhex <<<"120a${link}1201610a020801" >corpus/ipfs/directory
unhex <<<"120b${link}120230300a0708052822308002" >corpus/ipfs/shard
unhex <<<"0aa16776657273696f6e012401551220$(sha256sum </dev/null | cut -c-64)" >corpus/ipfs/car

# A leaf under an extension under a full branch.
child=a0$(repeat 2a 32)
unhex <<<"e4a120$(repeat 11 32)81ff7ce4820012${child}7cf90211$(repeat "$child" 16)80" >corpus/proof/path

{ text_of dossierAccepted; printf '\0'; text_of verdictAccepted; } >corpus/reply/plain
{ printf '<think></think>```json\n%s\n```\0' "$(text_of dossierAccepted)"; text_of verdictAccepted; } >corpus/reply/fenced

jq '.terms + {liquidity: "1,000.50", resolutionTime: "2027-05-03T12:00:00+02:00"}' "$recorded" >corpus/typed/market
printf '1 234,50' >corpus/typed/amount
printf 'HTTPS://Stats.example/a/b/' >corpus/typed/source
printf '/ipfs/bafkqaaa/a b' >corpus/typed/path
printf '%50s\36\36\36a\37b\36\36\36\36' >corpus/typed/terms
