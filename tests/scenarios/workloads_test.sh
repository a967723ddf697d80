#!/usr/bin/env bash
# Real programs give the same results under the agent, and the counts explain what the JVM says they allocated.
source "$(dirname "$0")/../lib.sh"

# Without these the JIT removes allocations, which jtally counts and the JVM does not.
EVERY_ALLOCATION_REAL=(-XX:-DoEscapeAnalysis -XX:-EliminateAutoBox -XX:-OptimizeStringConcat)
# `make test-workloads` asks for more, and for every JDK.
: "${SIZE:=5}" "${ITERATIONS:=2}"

# dump_to FILE
dump_to() {
    "$JTALLY" dump "${STEP_PID[profiled]}" --json | "$JTALLY" report - --threshold 0 -o "$1"
}

# location_rows FILE: bytes and name, largest first.
location_rows() {
    report_rows "$1" | awk -F '\t' '$3 == "location" && NF == 4 { print $1, $4 }'
}

# The bytes that are charged to the JDK's own code, or to nobody. javac is a program, not a library.
bytes_without_caller() {
    location_rows "$1" | awk '$2 ~ /^(<|(java|javax|jdk|sun|com\.sun)\.)/ && $2 !~ /^com\.sun\.(tools|source)\./ { sum += $1 }
        END { printf "%.0f\n", sum }'
}

is_fully_explained() {
    local name=$1 jdk=$2 plain allocated=0 i
    load_workload "$jdk" "$name" "$SIZE"
    plain=$("$(java_of "$jdk")" -XX:TieredStopAtLevel=1 "${WORKLOAD[@]}" 1)
    start_stepping profiled "$(java_of "$jdk")" -Xverify:all "${EVERY_ALLOCATION_REAL[@]}" "$(true_bytes_flag "$jdk")" \
        "-agentpath:$AGENT=file=" "${WORKLOAD[@]}" 100 step
    for ((i = 0; i < ITERATIONS; i++)); do step profiled; done
    dump_to before.txt
    for ((i = 0; i < ITERATIONS; i++)); do
        step profiled
        allocated=$((allocated + STEP_BYTES))
        assert_equal "${plain##*check=}" "$STEP_CHECK" checksum
    done
    dump_to after.txt

    assert_between $((allocated - allocated / 200)) $((allocated + allocated / 200)) \
        $(($(total_bytes after.txt) - $(total_bytes before.txt))) "bytes counted while the JVM allocated $allocated"
    assert_between 0 $((allocated / 100)) $(($(bytes_without_caller after.txt) - $(bytes_without_caller before.txt))) \
        "bytes with no caller"
    location_rows after.txt | sed -n 1,3p >hottest
    assert_contains hottest " $(workload_field "$name" 5)"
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
