#!/usr/bin/env bash
# run.sh PROGRAM...: runs scenarios and cmocka programs on all cores, starting them in this order, and adds up their tests.
#   SUITE=quick     runs only the quick tests of the scenarios, on one JDK, and checks that they use every command.
#   RESULTS         a file that collects the verdicts of several runs. A test that has passed there is not run again.
#   EXPECTED_SKIPS  a file of patterns. Any skip that matches none is a failure.
#   JOBS            how many run at once. By default, one for each core, and up to as many again while cores are idle.
#   EMULATOR        a program that runs cmocka programs built for another processor.
set -euo pipefail
here=$(dirname "$0")
source "$here/../tools/setup/jdks.sh"
: "${1:?no tests to run}"
build=$(cd "$here/.." && realpath -m "${BUILD:-build}")
logs=$(mktemp -d)
trap 'rm -rf "$logs"' EXIT

# judge NAME STATUS SECONDS: reads a program's output, prints its verdict, and adds its tests to the results.
judge() {
    awk -v program="$1" -v status="$2" -v seconds="$3" -v build="$build" -v results="$logs/results" \
        -f "$here/lib/verdicts.awk"
}

run_program() {
    local log=$logs/${1//\//-} status=0 started=$SECONDS command=(bash "$1")
    if [[ $1 != *.sh ]]; then
        ! grep -Fqs "passed	$build	${1##*/}	" "${RESULTS:-}" || return 0
        command=(${EMULATOR:+"$EMULATOR"} "$1")
    fi
    timeout -k 10 "${TEST_SECONDS:-900}" "${command[@]}" >"$log" 2>&1 </dev/null || status=$?
    judge "$1" $status $((SECONDS - started)) <"$log"
}

# In hundredths of a second, over all cores. Work under `nice` gives way to tests, so it counts as idle.
idle_time() {
    local nice idle
    read -r _ _ nice _ idle _ </proc/stat
    echo $((nice + idle))
}

# Many tests mostly sleep, so one more starts when half a core has been idle for a second.
await_a_core() {
    local cores=${JOBS:-$(nproc)} most=${JOBS:-$((2 * $(nproc)))} idle=() running
    while running=$(jobs -rp | wc -l) && ((running >= cores)); do
        idle+=("$(idle_time)")
        if ((running < most && ${#idle[@]} > 10)) && ((idle[-1] - idle[-11] >= 50)); then break; fi
        sleep 0.1
    done
}

# The scenarios get a jtally that notes which command it is asked for.
watch_commands() {
    export JTALLY_WATCHED=$logs/jtally
    # shellcheck disable=SC2016
    printf '#!/bin/sh\n[ "${2:-}" = --help ] || echo "${1:-}" >>%q\nexec %q "$@"\n' \
        "$logs/commands" "$build/jtally" >"$JTALLY_WATCHED"
    chmod +x "$JTALLY_WATCHED"
    : >"$logs/commands"
}

check_commands() {
    local command
    for command in $("$build/jtally" --help | awk '/^  [a-z]/ { print $1 }'); do
        if grep -Fxq "$command" "$logs/commands"; then echo -n ok; else echo -n FAILED; fi
        echo " - a quick test runs jtally $command"
    done
}

if [[ ${SUITE:-} == quick ]]; then
    export JDKS=${JDKS:-$(default_jdk)}
    watch_commands
fi
for program; do
    await_a_core
    run_program "$program" &
done
wait

[[ ${SUITE:-} != quick || -n ${ONLY:-} ]] || check_commands | judge "every command" 0 0
missing=$(missing_jdks)
[[ -z $missing ]] || xargs printf 'skipped - JDK %s: it is not installed\n' <<<"$missing" | judge JDKs 0 0
touch "$logs/results"
[[ -z ${RESULTS:-} ]] || cat "$logs/results" >>"$RESULTS"
awk -f "$here/lib/total.awk" "$logs/results"
