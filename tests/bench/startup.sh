# shellcheck shell=bash
# Whole runs, from launch to exit with the reports written, in pairs with and without the agent.

# whole_runs JDK ROW PREFIX COMMAND ARGUMENT...: one plain run, and one with each build. PREFIX leads the agent's flag.
# Leaves the plain time and this build's in PLAIN and PROFILED.
whole_runs() {
    local table="Whole run, against no agent" baseline
    PLAIN=$(microseconds "${@:4}")
    PROFILED=$(microseconds "$4" "$3-agentpath:$AGENT" "${@:5}")
    sample "$table" "$2" "JDK $1" "$PROFILED" "$PLAIN"
    [[ -n $BASELINE ]] || return 0
    baseline=$(microseconds "$4" "$3-agentpath:$BASELINE/libjtally.so" "${@:5}")
    sample "$table" "$2" "JDK $1, baseline" "$baseline" "$PLAIN"
}

measure_startup() {
    local java classes sources i
    java=$(java_of "$1")
    classes=$(bench_classes "$1" Empty)
    for ((i = 0; i < LAUNCHES * 8; i++)); do
        whole_runs "$1" "empty program" "" "$java" -cp "$classes" Empty
        sample "Whole run of an empty program, in ms" "no agent" "JDK $1" "$PLAIN" 1000
        sample "Whole run of an empty program, in ms" jtally "JDK $1" "$PROFILED" 1000
        PROFILED=$(microseconds "$java" "-agentpath:$AGENT=count=lines" -cp "$classes" Empty)
        sample "Whole run, against no agent" "empty program, count=lines" "JDK $1" "$PROFILED" "$PLAIN"
    done

    jdk_source_archive "$1" >/dev/null || return 0
    sources=$(jdk_sources "$1" java/util)
    mkdir classes
    for ((i = 0; i < LAUNCHES; i++)); do
        whole_runs "$1" "cold javac on java.util and its subpackages" -J "${java}c" -d classes "@$sources"
    done
}
