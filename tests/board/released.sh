#!/usr/bin/env bash
# released.sh FOLDER CARGO_FLAG...: packs the first release as FOLDER/twinsight_*_arm64.deb, for a test to upgrade from.
set -euo pipefail
commit=645cef4 target=aarch64-unknown-linux-gnu
folder=$(realpath -m "$1")
compgen -G "$folder/*.deb" >/dev/null && exit

mkdir -p "$folder/source"
git -C "$(dirname "$0")/../.." archive $commit | tar -x -C "$folder/source"
cd "$folder/source"
# With settings of its own, it is kept beside today's build and shares its dependencies.
program=$(scripts/cross.sh $target cargo build --locked --bin edge-runtime "${@:2}" --message-format json \
    --config=profile.{dev,release}.package.edge-runtime.opt-level=1 | sed -n 's/.*"executable":"\([^"]*\)".*/\1/p')
boards/debian/pack.sh "$program" "$folder"
