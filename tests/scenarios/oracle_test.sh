#!/usr/bin/env bash
# Compares the line that each object is charged to with the real stack trace of its allocation, on whole programs.
# `make test-oracle` sets EVERY_PROGRAM, to run all the workloads in every mode on each JDK from 11 on.
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/driven.sh"
source "$ROOT/tests/lib/service.sh"

# The oracle hears only of objects that reach the heap, and only outside a thread's own allocation buffer.
# Under some other collectors the interpreter allocates without it hearing.
EVERY_OBJECT=(-XX:+UseG1GC -XX:-UseTLAB -XX:-DoEscapeAnalysis -XX:-EliminateAllocations -XX:-EliminateAutoBox
    -XX:-OptimizeStringConcat)
ORACLE=$SCRATCH/liboracle.so

# The JDK's own work, with no frame of the program, is charged to no line.
charged_lines() {
    jq -r '.rows[] | select(if .caller then .caller | startswith("<") | not else .library | not end)
        | [.objects, .type, .caller // .site, (if .caller then .caller_line else .line end) // 0] | @tsv' profile.json
}

# agrees_with_the_oracle LEAST_PERCENT: no line has too much, and so much of what the oracle saw is on the right line.
agrees_with_the_oracle() {
    local agreed real
    charged_lines >charged
    awk -f "$ROOT/tests/lib/oracle.awk" real charged | sort -k 1,1r -k 2,2nr >verdict
    agreed=$(sed -n 's/^agreed\t//p' verdict)
    real=$(sed -n 's/^real\t//p' verdict)
    sed -n '1,25p; 26,${/^wrong/!p}' verdict
    ! grep -q ^wrong verdict || fail "objects are charged to the wrong lines"
    assert_between $((real * $1 / 100 + 1)) "$real" "$agreed" "objects on the right line"
}

# watching JDK MODE APP: sets the array WATCHING to a JVM with both agents. APP is a package, or - for none.
watching() {
    local jdk=$1 mode=$2 settings=file=:data=profile.json oracle=-agentpath:$ORACLE=real sharing=()
    [[ $3 == - ]] || settings+=:app=$3 oracle+=,${3//.//}
    # A JVM that insists on class data sharing is profiled as an attached one is, by retransformation.
    [[ $mode == start ]] || sharing=(-Xshare:on)
    WATCHING=("$(java_of "$jdk")" "${EVERY_OBJECT[@]}" "${sharing[@]}" "-agentpath:$AGENT=$settings" "$oracle")
}

# watch JDK MODE APP JAVA_ARGUMENT...
watch() {
    watching "$@"
    timeout -k 5 600 "${WATCHING[@]}" "${@:4}" >/dev/null
}

# workload_lines_are_real NAME JDK MODE APP
workload_lines_are_real() {
    load_workload "$2" "$1" "${SIZE:-1}"
    watch "$2" "$3" "$4" "${WORKLOAD[@]}" "${ITERATIONS:-1}"
    agrees_with_the_oracle 80
}

# detours_are_charged_to_real_lines JDK MODE APP
detours_are_charged_to_real_lines() {
    watch "$@" -cp "$(fixture_classes oracle)" detours.Detours
    agrees_with_the_oracle 80
}

# service_lines_are_real JDK MODE APP
service_lines_are_real() {
    watching "$@"
    service_start_command "${WATCHING[@]}"
    service_get 100 >/dev/null
    tomcat_stop
    agrees_with_the_oracle 80
}

if [[ -z $(jdks 11) ]]; then
    run_test skip "the oracle needs JDK 11"
    exit
fi
build_library "$(jdks 11 | head -n 1)" oracle/stack_oracle.c "$ORACLE"
if [[ -n ${EVERY_PROGRAM:-} ]]; then
    for jdk in $(jdks 11); do
        for mode in start retransformed; do
            run_test detours_are_charged_to_real_lines "$jdk" $mode -
            run_test detours_are_charged_to_real_lines "$jdk" $mode detours
            ((jdk < 17)) || run_test service_lines_are_real "$jdk" $mode -
            ((jdk < 17)) || run_test service_lines_are_real "$jdk" $mode com.acme
            for name in $(workloads "$jdk"); do run_test workload_lines_are_real "$name" "$jdk" $mode -; done
        done
    done
else
    run_test workload_lines_are_real H2Sql "$(jdks 11 | tail -n 1)" start -
    run_test detours_are_charged_to_real_lines "$(jdks 11 | head -n 1)" start -
    run_test detours_are_charged_to_real_lines "$(jdks 11 | tail -n 1)" retransformed detours
fi
