#!/usr/bin/env bash
# Measures what jtally costs, and writes results.md and chart.svg into RESULTS. These variables choose what runs:
#
#   JDKS            the JDK versions (17 and 25, or else the newest installed)
#   PARTS           steady, visit, cliffs, startup, threads, memory, dump, attach, bursts, live, cpu_accuracy, cpu_cost,
#                   cpu_visits, waiting, causal (all); "none" only writes the results. Their files have more variables.
#   WORKLOADS       of fixtures/workloads/workloads.tsv (all)
#   OPERATIONS      of fixtures/bench/cliffs.tsv (all)
#   CONFIGS         again, jtally, no-callers, library, attached, lines, lines-attached, record-pid, record-objects,
#                   offheap, stacks, wall, timeline-PERIOD, jfr, instrumenter (all)
#   ASYNC_PROFILER  the path of libasyncProfiler.so, which adds async-profiler and async-profiler-both (with CPU time)
#   BASELINE        another build folder, which adds baseline-jtally. Any of jtally's configurations takes that prefix.
#   LAUNCHES        how often each JVM is started afresh (4)
#   ITERATIONS      the measured iterations of a launch (8). A workload gets twelve short ones for each, or Javac two.
#   WARMUP          the warm-up, in percent of the iterations in workloads.tsv (200)
#   CLOCK           wall, or cpu: the working threads' time, steadier on a busy machine but without GC (wall)
#   RESULTS         the folder (build/bench)
#
# Samples stay in RESULTS until they are measured again, so several short runs add up to one set of tables.
RESULTS=$(realpath -m "${RESULTS:-${BUILD:-build}/bench}")
BASELINE=${BASELINE:+$(realpath -e "$BASELINE")} || exit
ASYNC_PROFILER=${ASYNC_PROFILER:+$(realpath -e "$ASYNC_PROFILER")} || exit
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/bench/steady.sh"
source "$ROOT/tests/bench/visit.sh"
source "$ROOT/tests/bench/cliffs.sh"
source "$ROOT/tests/bench/startup.sh"
source "$ROOT/tests/bench/scale.sh"
source "$ROOT/tests/bench/bursts.sh"
source "$ROOT/tests/bench/live.sh"
source "$ROOT/tests/bench/cpu.sh"
source "$ROOT/tests/bench/waiting.sh"
source "$ROOT/tests/bench/causal.sh"

: "${LAUNCHES:=4}" "${ITERATIONS:=8}" "${WARMUP:=200}" "${CLOCK:=wall}"
: "${PARTS:=steady visit cliffs startup threads memory dump attach bursts live cpu_accuracy cpu_cost cpu_visits waiting causal}"
# A heap that never grows or meets a fresh page keeps that noise out of both time and resident memory.
FIXED_HEAP=(-Xms384m -Xmx384m -XX:+AlwaysPreTouch)

# sample TABLE ROW COLUMN VALUE [DIVISOR [LAUNCH]]: one measurement. medians.awk says what a cell makes of them.
sample() {
    printf '%s\t%s\t%s\t%s\t%s\t%s\n' "$1" "$2" "$3" "$4" "${5:-1}" "${6:-}"
}

# measure NAME COMMAND...: runs it in an empty folder, and keeps the samples that it prints as NAME.
measure() {
    local name=$1 started=$SECONDS
    shift
    mkdir "$name"
    (
        trap kill_background_jobs EXIT
        cd "$name"
        "$@"
    ) >"$name.tsv"
    mv "$name.tsv" "$RESULTS/samples/"
    rm -rf "$name"
    echo "measured $name in $((SECONDS - started)) s" >&2
}

# microseconds COMMAND...: prints how long it took.
microseconds() {
    local started=${EPOCHREALTIME/./}
    "$@" >output 2>&1 || fail "failed: $*"$'\n'"$(tail output)"
    echo $((${EPOCHREALTIME/./} - started))
}

# bench_classes JDK NAME [JAR]: compiles one program of fixtures/bench, and prints its class path.
bench_classes() {
    echo "$(fixture_classes "bench/$2.java" "$1" -cp "${3:-.}" -sourcepath "$FIXTURES/bench:$FIXTURES/workloads")${3:+:$3}"
}

write_results() {
    local samples
    mapfile -t samples < <(find "$RESULTS/samples" -name '*.tsv' | sort -V)
    ((${#samples[@]})) || fail "nothing has been measured"
    awk -f "$ROOT/tests/bench/medians.awk" "${samples[@]}" >medians.tsv
    awk -f "$ROOT/tests/bench/chart.awk" medians.tsv >"$RESULTS/chart.svg"
    {
        echo "Measured on $(nproc) cores of $(sed -n '/^model name/ { s/.*: //p; q }' /proc/cpuinfo), $(uname -sm)."
        echo "A workload's figure is the geometric mean of its launches' medians, ± a 95% confidence interval."
        echo "Any other is the median of its samples, ± half the distance between their quartiles."
        awk -f "$ROOT/tests/bench/tables.awk" medians.tsv
        ! grep -q instrumenter medians.tsv ||
            echo $'\n'"Debian's build of Google's instrumenter leaves JDK classes alone on JDK 11 and later."
    } | tee "$RESULTS/results.md"
}

mkdir -p "$RESULTS/samples"
chosen_jdks=$(JDKS=${JDKS:-17 25} jdks)
for jdk in ${chosen_jdks:-${DEFAULT_JDK:?none of these JDKs is installed}}; do
    for part in $PARTS; do
        case $part in
        steady)
            for workload in $(workloads "$jdk"); do
                [[ " ${WORKLOADS:-$workload} " != *" $workload "* ]] ||
                    measure "1-$jdk-$workload" measure_steady "$jdk" "$workload"
            done
            ;;
        visit | cliffs | startup | threads | memory | dump | attach | bursts | live | cpu_accuracy | cpu_cost | cpu_visits | waiting)
            measure "2-$jdk-$part" "measure_$part" "$jdk"
            ;;
        causal)
            for shape in $SHAPES; do measure "3-$jdk-$shape" measure_shape "$jdk" "$shape"; done
            ;;
        none) ;;
        *) fail "no part named $part" ;;
        esac
    done
done
write_results
