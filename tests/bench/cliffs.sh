# shellcheck shell=bash
# Single operations that could leave the fast path, in turns with and without the agent, by the thread's CPU time.

measure_cliffs() {
    local table="One operation on JDK $1, in ns" java classes operation times options program round
    java=$(java_of "$1")
    classes=$(bench_classes "$1" Cliffs)
    while IFS=$'\t' read -r operation times options; do
        [[ " ${OPERATIONS:-$operation} " == *" $operation "* ]] || continue
        program=(-Xmx256m "-Doperation=$operation" "-Dtimes=$times" -cp "$classes" Cliffs 1000000 step)
        start_stepping none "$java" "${program[@]}"
        start_stepping jtally "$java" "-agentpath:$AGENT=$options" "${program[@]}"
        warm_up 15 none jtally
        for ((round = 0; round < ITERATIONS; round++)); do
            CLOCK=cpu play_round none jtally
            sample "$table" "$operation" "no agent" "${TIME[none]}000" "$times"
            sample "$table" "$operation" jtally "${TIME[jtally]}000" "$times"
            sample "$table" "$operation" ratio "${TIME[jtally]}" "${TIME[none]}"
        done
        stop_stepping none
        stop_stepping jtally
    done < <(grep -v '^#' "$FIXTURES/bench/cliffs.tsv")
}
