#!/usr/bin/env bash
# assemble.sh FOLDER PROGRAM: packs FOLDER/initrd.cpio from FOLDER/system, FOLDER/films, guest/ and the aarch64 PROGRAM.
set -euo pipefail
folder=$1 program=$2
here=$(dirname "$0")
root=$folder/root
trap 'rm -rf "$root"' EXIT

rm -rf "$root"
cp -a "$folder/system/root" "$root"
cp -a "$folder/films" "$here"/guest/{init,debian} "$root"
cp "$here/../formats/1/model.onnx" "$root/tiny.onnx"
cp "$here/../formats/1/library.sqlite3" "$root/version-1.sqlite3"
for library in ld-linux-aarch64.so.1 libc.so.6 libm.so.6 libdl.so.2 libpthread.so.0; do
    cp "$(aarch64-linux-gnu-gcc -print-file-name=$library)" "$root/lib"
done
for tool in "$here"/guest/*.c; do
    aarch64-linux-gnu-gcc -O2 -Wall -Wextra -Werror -o "$root/bin/$(basename "$tool" .c)" "$tool"
done
aarch64-linux-gnu-gcc -O2 -Wall -Wextra -Werror -shared -fPIC -o "$root/lib/csi.so" "$here/guest/lib/csi.c"
aarch64-linux-gnu-strip -o "$root/bin/edge-runtime" "$program"
(cd "$root" && find . | cpio --quiet --create --format newc --owner 0:0) >"$folder/initrd.cpio"
