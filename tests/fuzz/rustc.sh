#!/usr/bin/env bash
# Cargo calls this in place of rustc for our own crates, so that they alone are built again with libFuzzer's counters.
set -euo pipefail
# Only the runtime's own tests are fuzzed, so the rest is built the quickest way.
[[ "$*" == *"--crate-name edge_runtime "*" --test "* ]] || exec "$@" -Copt-level=0
libraries=(/usr/lib/llvm*/lib/clang/*/lib/linux/"libclang_rt.fuzzer_no_main-$(uname -m).a")
exec "$@" --cfg fuzzing -Cpasses=sancov-module -Clink-arg="${libraries[0]}" -Clink-arg=-lstdc++ -Clink-arg=-lc \
    -Cllvm-args=-sanitizer-coverage-{level=4,inline-8bit-counters,pc-table,trace-compares}
