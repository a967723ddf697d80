# shellcheck shell=bash
# CPU sampling at 10 ms beside JFR's two samplers and async-profiler: how far each is from the threads' own clocks, how
# many of its samples fail, and what it costs. These variables shorten it:
#
#   CPU_ROUNDS     the rounds of CpuSplit in one launch, each about a quarter of a second (30)
#   CPU_LAUNCHES   its launches under each sampler (3)
#   CPU_WORKLOADS  the workloads whose steady state is timed (H2Sql RhinoScript)

source "$ROOT/tests/lib/cpu.sh"

: "${CPU_ROUNDS:=30}" "${CPU_LAUNCHES:=3}" "${CPU_WORKLOADS:=H2Sql RhinoScript}"
declare -A SAMPLER_LABELS=([none]="no sampler" [again]="no sampler again" [perf]="jtally" [timers]="jtally +cpu.timers"
    [ExecutionSample]="JFR ExecutionSample" [CPUTimeSample]="JFR CPUTimeSample" [async]="async-profiler")

samplers_of() {
    echo perf timers
    ! has_jfr "$1" || echo ExecutionSample
    (($1 < 25)) || echo CPUTimeSample
    [[ -z $ASYNC_PROFILER ]] || echo async
}

# choose_sampler SAMPLER: sets the array SAMPLER_FLAGS.
choose_sampler() {
    local agent="-agentpath:$AGENT=cpu=10ms:-allocations:file=:data=$1.json"
    case $1 in
    none | again) SAMPLER_FLAGS=() ;;
    perf) SAMPLER_FLAGS=("$agent") ;;
    timers) SAMPLER_FLAGS=("$agent:+cpu.timers") ;;
    async) SAMPLER_FLAGS=("-agentpath:$ASYNC_PROFILER=start,event=cpu,interval=10ms,collapsed,file=$PWD/async.stacks") ;;
    *)
        jfr_settings 10 "$1" >"$1.jfc"
        SAMPLER_FLAGS=("-XX:StartFlightRecording=settings=$PWD/$1.jfc,filename=$1.jfr")
        ;;
    esac
}

# jfr_stacks JDK EVENT: one collapsed stack for each sample. A failed one has no frames.
jfr_stacks() {
    "$(jdk_home "$1")/bin/jfr" print --json --stack-depth 64 "$2.jfr" | jq -r --arg event "jdk.$2" '.recording.events[]
        | if .type == "jdk.CPUTimeSamplesLost" then "failed \(.values.lostSamples)"
          elif .type != $event then empty
          elif .values.failed then "failed 1"
          else ([.values.stackTrace.frames[]?.method | "\(.type.name).\(.name)"] | join(";")) + " 1" end'
}

# judge_sampler JDK SAMPLER: after a launch that has left its output in `truth`.
judge_sampler() {
    local failed taken
    case $2 in
    perf | timers)
        cpu_stacks "$2.json" >stacks
        failed=$(($(cpu_fact "$2.json" failed_samples) + $(cpu_fact "$2.json" lost_samples)))
        taken=$(cpu_fact "$2.json" samples)
        sample "CPU sampling: jtally's own share of the CPU time, in percent" "JDK $1" "${SAMPLER_LABELS[$2]}" \
            $((100 * $(cpu_sum stacks '<jtally>'))) "$(cpu_fact "$2.json" process_cpu)"
        ;;
    *)
        if [[ $2 == async ]]; then mv async.stacks stacks; else jfr_stacks "$1" "$2" >stacks; fi
        failed=$(cpu_sum stacks '^failed |\[(unknown|not_walkable|break_|skipped)') taken=$(cpu_sum stacks .)
        ;;
    esac
    sample "CPU sampling: the worst method's error on CpuSplit, in percentage points" "JDK $1" "${SAMPLER_LABELS[$2]}" \
        "$(worst_error truth stacks)" 100
    # That sampler does not say when it fails.
    [[ $2 == ExecutionSample ]] ||
        sample "CPU sampling: failed and lost samples, in percent" "JDK $1" "${SAMPLER_LABELS[$2]}" $((100 * failed)) "$taken"
}

measure_cpu_accuracy() {
    local launch sampler
    for ((launch = 0; launch < CPU_LAUNCHES; launch++)); do
        for sampler in $(samplers_of "$1"); do
            choose_sampler "$sampler"
            "$(java_of "$1")" -XX:+UseSerialGC "${SAMPLER_FLAGS[@]}" -cp "$CPU_CLASSES" CpuSplit "$CPU_ROUNDS" >truth
            judge_sampler "$1" "$sampler"
        done
    done
}

# time_samplers JDK WORKLOAD LAUNCH: takes turns as steady.sh does.
time_samplers() {
    local samplers sampler round
    read -ra samplers <<<"again $(samplers_of "$1" | xargs)"
    for sampler in none "${samplers[@]}"; do
        choose_sampler "$sampler"
        start_stepping "$sampler" "$(java_of "$1")" "${FIXED_HEAP[@]}" "${SAMPLER_FLAGS[@]}" "${WORKLOAD[@]}" 1000000 step
    done
    warm_up $(($(workload_field "$2" 3) * WARMUP / 100)) none "${samplers[@]}"
    for ((round = 0; round < ITERATIONS; round++)); do
        play_round none "${samplers[@]}"
        for sampler in "${samplers[@]}"; do
            assert_equal "${CHECK[none]}" "${CHECK[$sampler]}" "result of $2 under $sampler"
            sample "JDK $1: time with CPU sampling, against none" "$2" "${SAMPLER_LABELS[$sampler]}" \
                "${TIME[$sampler]}" "${TIME[none]}" "$3"
        done
    done
    for sampler in none "${samplers[@]}"; do stop_stepping "$sampler"; done
}

# sampled_step OPTIONS: one iteration of the JVM `visited`, with jtally attached unless there are no options.
sampled_step() {
    [[ -z $1 ]] || "$JTALLY" attach "${STEP_PID[visited]}" "$1:-allocations:file=" >/dev/null
    step visited
    [[ -z $1 ]] || "$JTALLY" stop "${STEP_PID[visited]}" >/dev/null
}

# time_visits JDK WORKLOAD LAUNCH: two JVMs differ by more than sampling costs, because each compiles in its own way.
# So here one JVM runs the same compiled code with sampling on and off.
time_visits() {
    local round sampler
    local -A took wanted=([none]='' [again]='' [perf]=cpu=10ms [timers]=cpu=10ms:+cpu.timers)
    start_stepping visited "$(java_of "$1")" "${FIXED_HEAP[@]}" "${WORKLOAD[@]}" 1000000 step
    step visited
    sampled_step cpu=10ms
    for ((round = 0; round < $(workload_field "$2" 3) * WARMUP / 100; round++)); do step visited; done
    for ((round = 0; round < 3 * ITERATIONS; round++)); do
        for sampler in $(shuf -e "${!wanted[@]}"); do
            sampled_step "${wanted[$sampler]}"
            took[$sampler]=$STEP_WALL
        done
        for sampler in again perf timers; do
            sample "JDK $1: time with CPU sampling on, against off in the same JVM" "$2" "${SAMPLER_LABELS[$sampler]}" \
                "${took[$sampler]}" "${took[none]}" "$3"
        done
    done
    stop_stepping visited
}

# for_each_launch JDK FUNCTION
for_each_launch() {
    local workload launch
    for workload in $CPU_WORKLOADS; do
        (($(workload_field "$workload" 2) <= $1)) || continue
        load_workload "$1" "$workload" "$TURN_SIZE"
        for ((launch = 0; launch < LAUNCHES; launch++)); do "$2" "$1" "$workload" "$launch"; done
    done
}

measure_cpu_cost() {
    for_each_launch "$1" time_samplers
}

measure_cpu_visits() {
    for_each_launch "$1" time_visits
}
