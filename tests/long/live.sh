#!/usr/bin/env bash
# +live on every garbage collector. JDKS, COLLECTORS and ONLY choose what runs, and ROUNDS (10) how often.
# The samples are random, so a check passes if it holds in nine rounds of ten.
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/lib/live.sh"
source "$ROOT/tests/lib/service.sh"

: "${ROUNDS:=10}" "${REQUESTS:=12000}"

slow_leak() {
    run_live "$1" "$2" -Xmx512m Leak
    assert_leak_and_table
    assert_size_within_a_fifth retained boundedCache
}

slow_leak_mended() {
    run_live "$1" "$2" -Xmx512m Leak 0
    assert_equal '' "$(found leak)" leaks
}

suspects() {
    run_live "$1" "$2" -Xmx256m Suspects leaking
    assert_every_suspect_judged
}

suspects_mended() {
    run_live "$1" "$2" -Xmx256m Suspects mended
    assert_equal '' "$(found leak)" leaks
}

hard_cases() {
    run_live "$1" "$2" -Xmx256m HardCases
    assert_hard_cases_judged
}

# nearly_always CHECK ARGUMENT...
nearly_always() {
    local round status failures=0
    for ((round = 0; round < ROUNDS; round++)); do
        set +e
        (
            set -e
            mkdir "$round"
            cd "$round"
            folder=$PWD
            "$@"
        )
        status=$?
        set -e
        ((status == 0)) || failures=$((failures + 1))
    done
    echo "$*: $((ROUNDS - failures)) of $ROUNDS" >>"$SCRATCH/rounds.txt"
    assert_between 0 $((ROUNDS / 10)) "$failures" "failed rounds"
}

# The whole heap is collected twice between iterations, so that there is evidence enough to name a leak.
workload_has_no_leak() {
    local half iterations i
    iterations=$(workload_field "$2" 3)
    load_workload "$1" "$2" 25
    start_stepping workload "$(java_of "$1")" -Xmx256m "-agentpath:$AGENT=+live:file=" "${WORKLOAD[@]}" 1000000 step
    for half in first second; do
        for ((i = 0; i < iterations; i++)); do step workload; done
        "$(jdk_home "$1")/bin/jcmd" "${STEP_PID[workload]}" GC.run >/dev/null
        "$JTALLY" dump "${STEP_PID[workload]}" --json -o "$half.json"
        assert_equal '' "$(found leak "$half.json")" "leaks after the $half half"
    done
}

service_has_no_leak() {
    serve_and_dump "$1" "$REQUESTS" "-XX:+Use$2GC"
    assert_equal '' "$(found leak)" leaks
    tomcat_stop
}

service_leaks_are_named_with_their_holders() {
    serve_and_dump "$1" "$REQUESTS" "-XX:+Use$2GC" -Dshop.forgetful=true
    assert_planted_leaks_and_holders
    tomcat_stop
}

for jdk in $(JDKS=${JDKS:-$DEFAULT_JDK} jdks); do
    for collector in $(collectors_of "$jdk"); do
        [[ " ${COLLECTORS:-$collector} " == *" $collector "* ]] || continue
        for check in slow_leak slow_leak_mended suspects suspects_mended hard_cases; do
            run_test nearly_always "$check" "$jdk" "$collector"
        done
        ((jdk < 17)) || run_test service_has_no_leak "$jdk" "$collector"
        ((jdk < 17)) || run_test service_leaks_are_named_with_their_holders "$jdk" "$collector"
    done
    for workload in $(workloads "$jdk"); do run_test workload_has_no_leak "$jdk" "$workload"; done
done
[[ ! -e $SCRATCH/rounds.txt ]] || cat "$SCRATCH/rounds.txt"
