#!/usr/bin/env bash
# Runs the programs of fixtures/cases, each compiled by the JDK that runs it.
# MODES chooses among tiered (the JVM's default), interpreter, c1, c2, attached, timeline and live.
# `make test-modes` runs all but the first.
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/driven.sh"

QUICK='many-threads|clone-kinds|callers-everywhere|lambdas-and-ctor-refs|multi-arrays|reflection-new'

ASM=/usr/share/java/asm.jar
LIBRARIES=$(fixture_classes support any -cp $ASM):$ASM
declare -A MODE_FLAGS=([tiered]="" [attached]="" [timeline]="" [live]="" [interpreter]=-Xint
    [c1]="-Xbatch -XX:TieredStopAtLevel=1" [c2]="-Xbatch -XX:-TieredCompilation")

expected() {
    sed -n "s/^$2 //p" "$FIXTURES/cases/$1/expect"
}

# run_attached JDK CLASSES FLAG...
run_attached() {
    DRIVEN=(-cp "${DRIVEN[2]}:$2" Driven)
    driven_start "$1" -Xverify:all "${@:3}"
    "$JTALLY" attach "$PID" threshold=0 >attach.out
    echo main=Main >&"$driven_input"
    exec {driven_input}>&-
    wait "$PID"
    grep -Ev '^done [01]$' driven.out
}

# cases_for JDK: the names of those that can run on it.
cases_for() {
    local folder
    for folder in "$FIXTURES"/cases/*/; do
        (($(expected "$(basename "$folder")" jdk) > $1)) || basename "$folder"
    done
}

# compile_cases JDK NAME...
compile_cases() {
    local names=("${@:2}")
    "$(java_of "$1")" -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -cp "$(fixture_classes compiler)" CompileEach \
        "$SCRATCH/classes-$1" "$LIBRARIES" "${names[@]/#/$FIXTURES/cases/}"
}

gives_known_counts() {
    local name=$1 jdk=$2 mode=$3 classes=$SCRATCH/classes-$2/$1 flags mode_flags agent_options=threshold=0
    [[ $mode != timeline ]] || agent_options+=,timeline=1ms
    [[ $mode != live ]] || agent_options+=,+live
    read -ra flags <<<"$(expected "$name" flags)"
    read -ra mode_flags <<<"${MODE_FLAGS[$mode]}"
    local program=("${flags[@]}" -cp "$classes:$LIBRARIES" Main) plain=$SCRATCH/$name-$jdk.out

    [[ -f $plain ]] || "$(java_of "$jdk")" "${program[@]}" >"$plain"
    if [[ $mode == attached ]]; then
        run_attached "$jdk" "$classes:$LIBRARIES" "${flags[@]}"
    else
        profile "$jdk" "$agent_options" "${mode_flags[@]}" "${program[@]}"
    fi >profiled.out
    assert_same "$plain" profiled.out
    report_rows aprof.txt | awk -v expect="$FIXTURES/cases/$name/expect" -f "$ROOT/tests/lib/expect.awk"
}

for jdk in $(jdks); do
    mapfile -t names < <(cases_for "$jdk")
    compile_cases "$jdk" "${names[@]}"
    for name in "${names[@]}"; do
        # An attached JVM keeps a thread's table and caller in another way.
        case $name in
        many-threads | virtual-threads | callers-everywhere) usual_modes="tiered attached" ;;
        probe-at-stack-edge) usual_modes="tiered attached timeline" ;;
        *) usual_modes=tiered ;;
        esac
        for mode in ${MODES:-$usual_modes}; do
            run_test gives_known_counts "$name" "$jdk" "$mode"
        done
    done
done
