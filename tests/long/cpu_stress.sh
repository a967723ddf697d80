#!/usr/bin/env bash
# Samples at 100us for CPU_STRESS_SECONDS (1800) in all, shared among the JDKs, while classes are unloaded, code is
# deoptimised, threads come and go, and jtally is attached and stopped again and again.
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/lib/cpu.sh"

LENGTH=$((${CPU_STRESS_SECONDS:-1800} / $(jdks | wc -l)))
VISIT_SECONDS=$((LENGTH > 60 ? 10 : 1))
# The last visit before the program ends must have time to finish.
MARGIN_SECONDS=$((VISIT_SECONDS + 8))
VISITS=(-allocations -allocations:+threads:counters=page-faults -allocations:+cpu.timers +allocations)
exec 3>&1

count_of() {
    find "/proc/$1/$2" -mindepth 1 -maxdepth 1 "${@:3}" 2>/dev/null | wc -l
}

survives() {
    local pid visits=0 samples=0 failed=0 lost=0 end=$((SECONDS + LENGTH))
    "$(java_of "$1")" -Xmx128m -Xss512k -cp "$CPU_CLASSES" CpuStress $((LENGTH + MARGIN_SECONDS)) >out 2>err &
    pid=$!
    wait_until grep -q started out
    for (( ; SECONDS < end; visits++)); do
        timeout 120 "$JTALLY" attach "$pid" "cpu=100us:file=:data=visit.json:${VISITS[visits % ${#VISITS[@]}]}" >/dev/null
        sleep "$VISIT_SECONDS"
        timeout 120 "$JTALLY" stop "$pid" >/dev/null
        assert_equal 0 "$(count_of "$pid" fd -lname '*perf_event*')" "perf events left open"
        samples=$((samples + $(cpu_fact visit.json samples)))
        failed=$((failed + $(cpu_fact visit.json failed_samples)))
        lost=$((lost + $(cpu_fact visit.json lost_samples)))
    done
    echo "JDK $1: $visits visits, $samples samples, $failed failed, $lost lost;" \
        "$(awk '$1 == "VmRSS:" { print $2 }' "/proc/$pid/status") KB resident" >&3
    WAIT_SECONDS=120 wait_until grep -q passed out
    wait "$pid" || fail "the program ended with status $?: $(cat out err)"
    assert_contains out '^passed [1-9]'
    assert_between 1000 "$samples" "$samples" "samples"
    assert_between 0 $((samples / 200)) "$failed" "failed samples"
}

for jdk in $(jdks); do run_test survives "$jdk"; done
