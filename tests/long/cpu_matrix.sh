#!/usr/bin/env bash
# The matrix that JEP 509 sets for JFR's CPU-time sampler: each collector, a small and a large heap, a short and a long
# recording, alone and beside JFR's samplers. CPU_MATRIX_SECONDS (10) is the length of a long recording, and a short one
# takes a tenth of that. JDKS narrows it, and so does ONLY, which is matched against the words of each result.
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/lib/cpu.sh"

LONG=${CPU_MATRIX_SECONDS:-10}
declare -A HEAPS=([small]=-Xmx48m [large]=-Xmx8g) LENGTHS=([short]=$((LONG / 10)).$((LONG % 10)) [long]=$LONG)

# companions_of JDK: only JDK 25 and later have the second sampler.
companions_of() {
    echo alone
    ! has_jfr "$1" || echo ExecutionSample
    (($1 < 25)) || echo CPUTimeSample ExecutionSample+CPUTimeSample
}

# survives JDK COLLECTOR HEAP LENGTH COMPANIONS
survives() {
    local flags=(-XX:+UnlockExperimentalVMOptions "$2" "${HEAPS[$3]}" -Xss512k) event wanted=cpu=1ms:file=:data=p.json
    [[ $4 == long ]] || wanted+=:-allocations
    if [[ $5 != alone ]]; then
        jfr_settings 1 "$5" >settings.jfc
        flags+=("-XX:StartFlightRecording=settings=$PWD/settings.jfc,filename=p.jfr")
    fi
    JVM_SECONDS=$((LONG + 120)) profile "$1" "$wanted" "${flags[@]}" -cp "$CPU_CLASSES" CpuStress "${LENGTHS[$4]}" >out
    assert_contains out '^passed'
    assert_adds_up p.json
    assert_contains all.stacks 'CpuStress.loadAndDeoptimise'
    [[ $5 != alone ]] || return 0
    "$(jdk_home "$1")/bin/jfr" summary p.jfr >events
    for event in ${5//+/ }; do assert_contains events "jdk.$event +[1-9]"; done
}

for jdk in $(jdks); do
    for collector in $(collectors_of "$jdk"); do
        for companions in $(companions_of "$jdk"); do
            for heap in small large; do
                for length in short long; do run_test survives "$jdk" "$collector" "$heap" "$length" "$companions"; done
            done
        done
    done
done
