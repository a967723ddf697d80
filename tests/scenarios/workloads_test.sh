#!/usr/bin/env bash
# Real programs give the same results under the agent, and the counts explain what the JVM says they allocated.
source "$(dirname "$0")/../lib.sh"

# Without these the JIT removes allocations, which jtally counts and the JVM does not.
EVERY_ALLOCATION_REAL=(-XX:-DoEscapeAnalysis -XX:-EliminateAutoBox -XX:-OptimizeStringConcat)
# `make test-workloads` asks for more, and for every JDK.
: "${SIZE:=5}" "${ITERATIONS:=2}"

counted_so_far() {
    "$JTALLY" dump "${STEP_PID[profiled]}" >dump.txt
    SECTION=DUMP total_bytes dump.txt
}

# The bytes that the location view charges to the JDK's own code, or to nobody. javac is a program, not a library.
bytes_without_caller() {
    report_rows aprof.txt | awk -F '\t' '
        $3 == "location" && NF == 4 && $4 ~ /^(<|(java|javax|jdk|sun|com\.sun)\.)/ && $4 !~ /^com\.sun\.(tools|source)\./ { sum += $1 }
        END { printf "%.0f\n", sum }'
}

is_fully_explained() {
    local name=$1 jdk=$2 plain before allocated=0 i
    load_workload "$jdk" "$name" "$SIZE"
    plain=$("$(java_of "$jdk")" "${WORKLOAD[@]}" 1)
    start_stepping profiled "$(java_of "$jdk")" -Xverify:all "${EVERY_ALLOCATION_REAL[@]}" \
        "-agentpath:$AGENT=threshold=0" "${WORKLOAD[@]}" 100 step
    for ((i = 0; i < ITERATIONS; i++)); do step profiled; done
    before=$(counted_so_far)
    for ((i = 0; i < ITERATIONS; i++)); do
        step profiled
        allocated=$((allocated + STEP_BYTES))
        assert_equal "${plain##*check=}" "$STEP_CHECK" checksum
    done
    assert_between $((allocated - allocated / 200)) $((allocated + allocated / 200)) $(($(counted_so_far) - before)) \
        "bytes counted while the JVM allocated $allocated"

    kill "${STEP_PID[profiled]}"
    wait "${STEP_PID[profiled]}" || true
    assert_between 0 $(($(total_bytes aprof.txt) / 100)) "$(bytes_without_caller)" "bytes with no caller"
    report_rows aprof.txt | awk -F '\t' '$3 == "location" && NF == 4 && ++rank <= 3 { print $4 }' >hottest
    assert_contains hottest "^$(workload_field "$name" 5)"
}

javac_writes_the_same_classes() {
    local javac sources
    jdk_source_archive "$1" >/dev/null || skip "JDK $1 has no src.zip"
    javac=$(java_of "$1")c
    sources=$(jdk_sources "$1" java/util/regex)
    mkdir plain profiled
    "$javac" -d plain "@$sources"
    "$javac" -J-Xverify:all "-J-agentpath:$AGENT" -d profiled "@$sources"
    [[ -f plain/java/util/regex/Pattern.class ]]
    diff -r plain profiled
    assert_contains aprof.txt '^com\.sun\.tools\.javac\.util\.List\.(of|prepend): '
}

for jdk in $(JDKS=${JDKS:-$DEFAULT_JDK} jdks); do
    for name in $(workloads "$jdk"); do run_test is_fully_explained "$name" "$jdk"; done
    run_test javac_writes_the_same_classes "$jdk"
done
