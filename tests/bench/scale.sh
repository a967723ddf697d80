# shellcheck shell=bash
# Memory, dumps and attaching, at a usual size and at ten times it. See fixtures/bench/Scale.java.

# start_scale JDK KIND SIZE [JVM_FLAG...]: returns once the JVM has grown.
start_scale() {
    start_stepping scale "$(java_of "$1")" "${FIXED_HEAP[@]}" "${@:4}" \
        -cp "$(bench_classes "$1" Scale /usr/share/java/asm.jar)" Scale "$2" "$3"
    read_pause >/dev/null
}

read_pause() {
    local pause
    read -r -t 600 -u "${STEP_OUTPUT[scale]}" pause || fail "Scale stopped: $(tail scale.err)"
    echo "$pause"
}

# Prints the JVM's longest pause, in microseconds, since the last call.
longest_pause() {
    request_steps scale 1
    read_pause
}

# resident_kb JDK KIND SIZE [JVM_FLAG...]: C1 alone, because C2's scratch memory comes and goes by tens of MB.
resident_kb() {
    start_scale "$@" -XX:TieredStopAtLevel=1
    awk '$1 == "VmRSS:" { print $2 }' "/proc/${STEP_PID[scale]}/status"
    stop_stepping scale
}

measure_memory() {
    local kind size plain profiled by_threads=()
    while read -r kind size; do
        [[ $kind != virtual-threads ]] || (($1 >= 21)) || continue
        resident_kb "$1" "$kind" "${size//,/}" >plain
        resident_kb "$1" "$kind" "${size//,/}" "-agentpath:$AGENT" >profiled
        plain=$(<plain) profiled=$(<profiled)
        [[ $kind != threads ]] || by_threads+=($((profiled - plain)))
        sample "Resident memory added by the agent, in MB" "$size ${kind/-/ }" "JDK $1" $((profiled - plain)) 1024
    done <<'SIZES'
classes 0
classes 20,000
classes 200,000
threads 200
threads 2,000
virtual-threads 100,000
virtual-threads 1,000,000
redeploys 100
redeploys 1,000
SIZES
    sample "Resident memory added per thread, in KB" "from 200 to 2,000 threads" "JDK $1" \
        $((by_threads[1] - by_threads[0])) 1800
}

measure_dump() {
    local table="A dump, in ms" size i time
    for size in 10,000 100,000; do
        start_scale "$1" locations "${size//,/}" "-agentpath:$AGENT=time=0"
        for ((i = 0; i < 5; i++)); do
            longest_pause >/dev/null
            time=$(microseconds "$JTALLY" dump "${STEP_PID[scale]}")
            sample "$table" "$size locations: time" "JDK $1" "$time" 1000
            sample "$table" "$size locations: longest pause of a thread" "JDK $1" "$(longest_pause)" 1000
            sleep "${time}e-6"
            sample "$table" "$size locations: the same with no dump" "JDK $1" "$(longest_pause)" 1000
        done
        stop_stepping scale
    done
}

measure_attach() {
    local table="Attaching, in ms" size launch time
    for size in 2,000 20,000; do
        for ((launch = 0; launch < LAUNCHES; launch++)); do
            start_scale "$1" classes "${size//,/}"
            time=$(microseconds "$JTALLY" attach "${STEP_PID[scale]}")
            sample "$table" "$size classes: time" "JDK $1" "$time" 1000
            sample "$table" "$size classes: longest pause of a thread" "JDK $1" "$(longest_pause)" 1000
            stop_stepping scale
        done
    done
}
