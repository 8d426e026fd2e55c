#!/usr/bin/env bash
# fuzz.sh BUILD SECONDS [TARGET...]: runs fuzz targets one after another, all of them by default.
# Inputs gather in BUILD/inputs from run to run. A finding goes to BUILD/findings, beside its target's log.
set -euo pipefail
cd "$(dirname "$0")/.."
build=$1 seconds=$2
shift 2
if (($# == 0)); then
    for source in tests/fuzz/fuzz_*.c; do
        name=${source#tests/fuzz/fuzz_}
        set -- "$@" "${name%.c}"
    done
fi

failed=()
mkdir -p "$build/findings"
for target; do
    log=$build/findings/$target.log
    if "$build/tests/fuzz/fuzz_$target" -max_total_time="$seconds" -timeout=10 -malloc_limit_mb=1024 \
        -artifact_prefix="$build/findings/$target-" "$build/inputs/$target" >"$log" 2>&1; then
        echo "$target: $(tail -n 1 "$log")"
    else
        tail -n 60 "$log"
        failed+=("$target")
    fi
done
if ((${#failed[@]})); then
    echo "FAILED: ${failed[*]}"
    exit 1
fi
