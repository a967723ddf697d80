#!/usr/bin/env bash
# run.sh PROGRAM...: runs scenarios and cmocka programs, JOBS (2) at a time, and adds up their tests.
# EMULATOR names a program that runs cmocka programs built for another processor.
set -euo pipefail
source "$(dirname "$0")/../tools/setup/jdks.sh"
: "${1:?no tests to run}"
logs=$(mktemp -d)
trap 'rm -rf "$logs"' EXIT

# Prints a line for the program, and all its output unless it passed. A program that ran no test has failed.
run_program() {
    local log=$logs/${1//\//-} status=0 started=$SECONDS command=(${EMULATOR:+"$EMULATOR"} "$1")
    [[ $1 != *.sh ]] || command=(bash "$1")
    timeout -k 10 "${TEST_SECONDS:-900}" "${command[@]}" >"$log" 2>&1 </dev/null || status=$?
    awk -v program="$1" -v status="$status" -v seconds=$((SECONDS - started)) -v tally="$logs/tally" '
        /^ok - |^\[       OK \]/ { passed++; next }
        /^skipped - / { skipped++; skips = skips "    " $0 "\n" }
        /^FAILED - / { failed++ }
        /^\[  FAILED  \] .*[0-9]+ test\(s\)/ { failed += $(NF - 3) }
        { output = output "    " $0 "\n" }
        END {
            if (!failed && (status || !(passed + skipped)))
                failed = 1
            if (failed)
                printf "FAIL %s (status %d, %d s)\n%s", program, status, seconds, output
            else
                printf "ok   %s (%d tests, %d s)\n%s", program, passed, seconds, skips
            print passed + 0, failed + 0 >>tally
        }' "$log"
}

for program; do
    while (($(jobs -rp | wc -l) >= ${JOBS:-2})); do wait -n || true; done
    run_program "$program" &
done
wait

missing=$(missing_jdks | xargs)
[[ -z $missing ]] || echo "Skipped the JDKs that are not installed: $missing"
awk '{ passed += $1; failed += $2 } END { print passed " passed, " failed " failed"; exit failed > 0 }' "$logs/tally"
