#!/usr/bin/env bash
# Prints the licences of the crates that the board's program links, which must go wherever it does.
set -euo pipefail
shopt -s nullglob nocaseglob
cd "$(dirname "$0")/../.."

echo "edge-runtime links the crates below. models/parts.md credits its built-in model's sources."
cargo tree --locked --package edge-runtime --features opcua --target aarch64-unknown-linux-gnu --edges normal,no-proc-macro \
    --prefix none --no-dedupe --format '{p} {l}' | sort -u | while read -r name version licence; do
    [[ $name != edge-runtime ]] || continue
    printf '\n== %s %s: %s\n' "$name" "${version#v}" "$licence"
    for file in "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*/"$name-${version#v}"/{licen[cs]e,copying,notice}*; do
        [[ ! -f $file ]] || { echo && cat "$file"; }
    done
done
