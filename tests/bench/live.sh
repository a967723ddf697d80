# shellcheck shell=bash
# What +live adds to jtally: time, the bytes that the JIT no longer removes, and the work of its weak references in
# pauses. The two JVMs take turns as in steady.sh.

# paused_microseconds LOG FIRST_LINE: the mean pause in a log of -Xloggc, from that line on. 0 if there was none.
paused_microseconds() {
    tail -n "+$2" "$1" | awk '
        / Pause .*ms$/ { sum += 1000 * substr($NF, 1, length($NF) - 2); count++ }
        / secs\]$/ { sum += 1000000 * $(NF - 1); count++ }
        END { printf "%d\n", count ? sum / count : 0 }'
}

measure_live_workload() {
    local jdk=$1 workload=$2 table="JDK $1: +live, against jtally without it" launch round name log
    local -A options=([jtally]="" [live]=:+live) logged paused
    load_workload "$jdk" "$workload" "$TURN_SIZE"
    for ((launch = 0; launch < LAUNCHES; launch++)); do
        for name in jtally live; do
            rm -f "$name.gc"
            log=-Xlog:gc:file=$name.gc
            ((jdk > 8)) || log=-Xloggc:$name.gc
            start_stepping "$name" "$(java_of "$jdk")" "${FIXED_HEAP[@]}" "$log" \
                "-agentpath:$AGENT=file=$name.txt${options[$name]}" "${WORKLOAD[@]}" 1000000 step
        done
        warm_up $(($(workload_field "$workload" 3) * WARMUP / 100)) jtally live
        for name in jtally live; do logged[$name]=$(($(wc -l <"$name.gc") + 1)); done
        for ((round = 0; round < ITERATIONS; round++)); do
            play_round jtally live
            assert_equal "${CHECK[jtally]}" "${CHECK[live]}" "result of $workload under +live"
            sample "$table" "$workload" time "${TIME[live]}" "${TIME[jtally]}" "$launch"
            sample "$table" "$workload" "real bytes" "${BYTES[live]}" "${BYTES[jtally]}" "$launch"
        done
        for name in jtally live; do
            stop_stepping "$name"
            paused[$name]=$(paused_microseconds "$name.gc" "${logged[$name]}")
        done
        ((paused[jtally] == 0 || paused[live] == 0)) ||
            sample "$table" "$workload" "mean pause" "${paused[live]}" "${paused[jtally]}" "$launch"
    done
}

measure_live() {
    local workload
    for workload in $(workloads "$1"); do
        [[ " ${WORKLOADS:-$workload} " != *" $workload "* ]] || measure_live_workload "$1" "$workload"
    done
}
