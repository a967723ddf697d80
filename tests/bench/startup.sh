# shellcheck shell=bash
# Whole runs, from launch to exit with the reports written, in pairs with and without the agent.

measure_startup() {
    local table="Whole run, against no agent" java classes sources plain profiled i
    java=$(java_of "$1")
    classes=$(bench_classes "$1" Empty)
    for ((i = 0; i < LAUNCHES * 8; i++)); do
        plain=$(microseconds "$java" -cp "$classes" Empty)
        profiled=$(microseconds "$java" "-agentpath:$AGENT" -cp "$classes" Empty)
        sample "$table" "empty program" "JDK $1" "$profiled" "$plain"
        sample "Whole run of an empty program, in ms" "no agent" "JDK $1" "$plain" 1000
        sample "Whole run of an empty program, in ms" jtally "JDK $1" "$profiled" 1000
    done

    jdk_source_archive "$1" >/dev/null || return 0
    sources=$(jdk_sources "$1" java/util)
    mkdir classes
    for ((i = 0; i < LAUNCHES; i++)); do
        plain=$(microseconds "${java}c" -d classes "@$sources")
        profiled=$(microseconds "${java}c" "-J-agentpath:$AGENT" -d classes "@$sources")
        sample "$table" "cold javac on java.util and its subpackages" "JDK $1" "$profiled" "$plain"
    done
}
