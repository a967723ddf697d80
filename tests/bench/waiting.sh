# shellcheck shell=bash
# Sampling of waits at 10 ms beside async-profiler's wall and lock modes: how far each is from the program's own clocks,
# and what each costs beside 2,000 idle threads. steady.sh has the configurations wall and async-wall.
#
#   WAITING_SECONDS   of each launch of Waits, and of each measurement of idle threads (10)

: "${WAITING_SECONDS:=10}"
WAITING_CLASSES=$(fixture_classes waiting)
IDLE_THREADS=2000
declare -A WAIT_SAMPLER_LABELS=([none]="no sampler" [jtally]="jtally" [wall]="async-profiler wall" [lock]="async-profiler lock")

wait_samplers() {
    echo jtally ${ASYNC_PROFILER:+wall lock}
}

# choose_wait_sampler SAMPLER: sets the array SAMPLER_FLAGS.
choose_wait_sampler() {
    local async="-agentpath:$ASYNC_PROFILER=start,total,collapsed,file=$PWD/stacks"
    case $1 in
    none) SAMPLER_FLAGS=() ;;
    jtally) SAMPLER_FLAGS=("-agentpath:$AGENT=wall=10ms:-allocations:file=:data=p.json") ;;
    wall) SAMPLER_FLAGS=("$async,event=wall,interval=10ms") ;;
    lock) SAMPLER_FLAGS=("$async,lock=0") ;;
    esac
}

# judge_wait_sampler JDK SAMPLER [virtual]. The wall mode cannot tell waiting from running, so the method that only runs
# is taken out for it. The lock mode sees only a part of two of the six methods.
judge_wait_sampler() {
    local row="JDK $1${3:+, virtual threads}" title="Waiting: the worst method's error on Waits"
    choose_wait_sampler "$2"
    "$(java_of "$1")" "${SAMPLER_FLAGS[@]}" -cp "$WAITING_CLASSES" Waits "$WAITING_SECONDS" "${@:3}" >truth
    if [[ $2 == jtally ]]; then cpu_stacks p.json waiting >stacks; else sed -i '/Waits\.spin/d' stacks; fi
    sample "$title, in percentage points" "$row" "${WAIT_SAMPLER_LABELS[$2]}" "$(worst_error truth stacks Waits)" 100
}

process_cpu_ns() {
    cat "/proc/$1"/task/*/schedstat | awk '{ sum += $1 } END { printf "%.0f\n", sum }'
}

# time_idle_threads JDK SAMPLER
time_idle_threads() {
    local pid before started
    choose_wait_sampler "$2"
    rm -f ready stop
    "$(java_of "$1")" "${SAMPLER_FLAGS[@]}" -cp "$WAITING_CLASSES" IdleThreads $IDLE_THREADS >output &
    pid=$!
    wait_until test -e ready
    sleep 2
    before=$(process_cpu_ns $pid) started=${EPOCHREALTIME/./}
    sleep "$WAITING_SECONDS"
    sample "Waiting: the process's CPU time with $IDLE_THREADS idle threads, in percent of one core" "JDK $1" \
        "${WAIT_SAMPLER_LABELS[$2]}" $((($(process_cpu_ns $pid) - before) / 10)) $((${EPOCHREALTIME/./} - started))
    touch stop
    wait $pid
}

measure_waiting() {
    local sampler
    for sampler in $(wait_samplers); do judge_wait_sampler "$1" "$sampler"; done
    (($1 < 21)) || judge_wait_sampler "$1" jtally virtual
    for sampler in none $(wait_samplers); do time_idle_threads "$1" "$sampler"; done
}
