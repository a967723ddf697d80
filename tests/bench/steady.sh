# shellcheck shell=bash
# Steady state. One JVM per configuration runs the same workload. They take turns, iteration by iteration, and each
# time is divided by that of the plain JVM in the same round, which met nearly the same noise. A JVM is stopped between
# its turns, so that its compiler, recorder or observer threads cost only itself. stacks=auto spends a whole
# second's samples in the part of it that a JVM runs, so measure lines, record-pid and record-objects with few CONFIGS.

: "${CONFIGS:=again jtally no-callers library attached lines lines-attached record-pid record-objects offheap stacks wall timeline-1ms timeline-50us timeline-10us jfr instrumenter}"
[[ -z $ASYNC_PROFILER || $CONFIGS == *async-profiler* ]] || CONFIGS+=" async-profiler async-profiler-both"
[[ -z $BASELINE || $CONFIGS == *baseline-* ]] || CONFIGS+=" baseline-jtally"
# Every third-party library that a workload uses.
LIBRARIES='^com\.google\.,^com\.fasterxml\.,^org\.h2\.,^org\.apache\.,^org\.mozilla\.,^jakarta\.,^scala\.'
INSTRUMENTER=/usr/share/java/java-allocation-instrumenter.jar
# In percent of the full size. The warm-ups in workloads.tsv are for turns of this size.
TURN_SIZE=25
# A shared core changes its speed by half, many times a second. Turns of 10 to 25 ms mostly run at one speed or the
# other, so the median of many such pairs is sharp, where that of long turns is not.
SHORT_TURNS_PER_TURN=6

label_of() {
    case $1 in
    again) echo "no agent again" ;;
    baseline-*) echo "baseline $(label_of "${1#baseline-}")" ;;
    library) echo "library=" ;;
    async-profiler) echo async-profiler ;;
    wall) echo "wall=10ms alone" ;;
    async-wall) echo "async-profiler wall and lock" ;;
    offheap) echo "+offheap alone" ;;
    async-profiler-both) echo "async-profiler, CPU and allocation" ;;
    record-pid) echo "record PID" ;;
    record-objects) echo "count=objects with record's options" ;;
    no-callers) echo "-callers" ;;
    jfr) echo "JFR profile" ;;
    instrumenter) echo "Google's instrumenter" ;;
    stacks) echo "stacks=512k" ;;
    lines) echo "count=lines" ;;
    lines-attached) echo "count=lines, attached" ;;
    *) echo "${1/-/=}" ;;
    esac
}

# build_of CONFIG: the folder of the agent and the command that it uses.
build_of() {
    if [[ $1 == baseline-* ]]; then echo "${BASELINE:?$1 needs BASELINE}"; else echo "$BUILD"; fi
}

# The options that `record` turns on besides count=lines, as its help lists them.
record_options() {
    "$JTALLY" record --help | sed -n '/^It turns on/,/lists the OPTIONS/p' | grep -Eo '\+[a-z]+|[a-z]+=[a-z0-9]+' |
        grep -v '^count=' | paste -sd:
}

# start_config JDK CONFIG: starts the loaded workload.
start_config() {
    local config=${2#baseline-} flags=() program=("${WORKLOAD[@]}") agent
    agent="-agentpath:$(build_of "$2")/libjtally.so=file=$2.txt"
    case $config in
    none | again | attached | lines-attached | record-pid) ;;
    record-objects) flags=("$agent:$(record_options)") ;;
    jtally) flags=("$agent") ;;
    no-callers) flags=("$agent:-callers") ;;
    library) flags=("$agent:library=$LIBRARIES") ;;
    offheap) flags=("$agent:+offheap:-allocations") ;;
    stacks) flags=("$agent:stacks=512k") ;;
    lines) flags=("$agent:count=lines") ;;
    wall) flags=("$agent:wall=10ms:-allocations") ;;
    async-wall) flags=("-agentpath:${ASYNC_PROFILER:?names no library}=start,wall=10ms,lock=0,file=$PWD/waits.jfr") ;;
    timeline-*) flags=("$agent:${config/-/=}") ;;
    jfr) flags=("-XX:StartFlightRecording=settings=profile" "-XX:FlightRecorderOptions=repository=$PWD") ;;
    async-profiler) flags=("-agentpath:${ASYNC_PROFILER:?names no library}=start,event=alloc,file=$PWD/sampled.html") ;;
    async-profiler-both)
        flags=("-agentpath:${ASYNC_PROFILER:?names no library}=start,event=cpu,alloc=512k,file=$PWD/both.jfr")
        ;;
    instrumenter)
        flags=("-javaagent:$INSTRUMENTER")
        program[2]+=:$(bench_classes "$1" Instrumented $INSTRUMENTER)
        program=("${program[@]:0:${#program[@]}-1}" Instrumented "${program[-1]}")
        ;;
    *) fail "no configuration named $config" ;;
    esac
    start_stepping "$2" "$(java_of "$1")" "${FIXED_HEAP[@]}" "${flags[@]}" "${program[@]}" 1000000 step
}

# warm_up ITERATIONS NAME...: all at once, as nothing is timed yet. Leaves the JVMs stopped.
warm_up() {
    local iterations=$1 name settings i
    shift
    for name; do request_steps "$name" 1; done
    for name; do
        await_step "$name"
        settings=file=$name.txt
        [[ $name != lines-* ]] || settings+=:count=lines
        # `record` itself would give up on a JVM that is stopped between its turns.
        [[ $name != record-pid ]] || settings+=:count=lines:$(record_options)
        [[ $name != *attached && $name != record-pid ]] ||
            "$(build_of "$name")/jtally" attach "${STEP_PID[$name]}" "$settings" >output 2>&1 || fail "$(cat output)"
        request_steps "$name" "$iterations"
    done
    for name; do
        for ((i = 0; i < iterations; i++)); do await_step "$name"; done
    done
    for name; do kill -STOP "${STEP_PID[$name]}"; done
}

# play_round NAME...: one iteration of each in a random order, into TIME, BYTES and CHECK.
declare -A TIME BYTES CHECK
play_round() {
    local name
    for name in $(shuf -e "$@"); do
        kill -CONT "${STEP_PID[$name]}"
        step "$name"
        kill -STOP "${STEP_PID[$name]}"
        if [[ $CLOCK == cpu ]]; then TIME[$name]=$STEP_CPU; else TIME[$name]=$STEP_WALL; fi
        BYTES[$name]=$STEP_BYTES
        CHECK[$name]=$STEP_CHECK
    done
}

measure_steady() {
    local jdk=$1 workload=$2 configs=() config launch round split=$SHORT_TURNS_PER_TURN
    local -A label total
    # One compilation cannot be split.
    [[ $workload != Javac ]] || split=1
    for config in $CONFIGS; do
        [[ $config == *stacks && $jdk == 8 ]] || configs+=("$config")
        label[$config]=$(label_of "$config")
    done
    load_workload "$jdk" "$workload" $((TURN_SIZE / split))
    for ((launch = 0; launch < LAUNCHES; launch++)); do
        for config in none "${configs[@]}"; do start_config "$jdk" "$config"; done
        warm_up $(($(workload_field "$workload" 3) * split * WARMUP / 100)) none "${configs[@]}"
        total=()
        for ((round = 0; round < 2 * ITERATIONS * split; round++)); do
            play_round none "${configs[@]}"
            for config in none "${configs[@]}"; do total[$config]=$((${total[$config]:-0} + TIME[$config])); done
            for config in "${configs[@]}"; do
                assert_equal "${CHECK[none]}" "${CHECK[$config]}" "result of $workload under $config"
                sample_round "JDK $jdk" "$workload" "$config" "${label[$config]}" "$launch"
            done
        done
        # A median leaves out the few turns that meet a collection.
        for config in "${configs[@]}"; do
            sample "JDK $jdk: total time of all turns, against no agent" "$workload" "${label[$config]}" \
                "${total[$config]}" "${total[none]}" "$launch"
        done
        for config in none "${configs[@]}"; do stop_stepping "$config"; done
    done
}

# sample_round JDK WORKLOAD CONFIG LABEL LAUNCH
sample_round() {
    sample "$1: steady-state time, against no agent" "$2" "$4" "${TIME[$3]}" "${TIME[none]}" "$5"
    [[ -z ${TIME[baseline-$3]:-} ]] ||
        sample "$1: time against the baseline build" "$2" "$4" "${TIME[$3]}" "${TIME[baseline-$3]}" "$5"
    case $3 in
    again | jtally | no-callers | library | attached | lines | lines-attached)
        sample "$1: bytes really allocated, against no agent" "$2" "$4" "${BYTES[$3]}" "${BYTES[none]}" "$5"
        ;;
    stacks | timeline-*)
        [[ -z ${TIME[jtally]:-} ]] ||
            sample "$1: time with an option, against jtally without it" "$2" "$4" "${TIME[$3]}" "${TIME[jtally]}" "$5"
        ;;
    esac
}

# Each of two threads allocates as often as the single one, so equal times mean an equal cost per allocation.
measure_threads() {
    local table="Two threads at one site: time per allocation, against one thread" names=({none,jtally}-{1,2})
    local classes name flags launch round
    classes=$(bench_classes "$1" OneSite)
    for ((launch = 0; launch < LAUNCHES; launch++)); do
        for name in "${names[@]}"; do
            flags=("${FIXED_HEAP[@]}" "-Dthreads=${name#*-}")
            [[ $name == none-* ]] || flags+=("-agentpath:$AGENT=file=$name.txt")
            start_stepping "$name" "$(java_of "$1")" "${flags[@]}" -cp "$classes" OneSite 1000000 step
        done
        warm_up 5 "${names[@]}"
        for ((round = 0; round < ITERATIONS; round++)); do
            CLOCK=wall play_round "${names[@]}"
            sample "$table" "no agent" "JDK $1" "${TIME[none-2]}" "${TIME[none-1]}"
            sample "$table" jtally "JDK $1" "${TIME[jtally-2]}" "${TIME[jtally-1]}"
        done
        for name in "${names[@]}"; do stop_stepping "$name"; done
    done
}
