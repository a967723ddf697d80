#!/usr/bin/env bash
# Runs the programs of fixtures/cases, each compiled by the JDK that runs it.
# MODES chooses among tiered (the JVM's default), interpreter, c1 and c2; `make test-modes` runs the last three.
source "$(dirname "$0")/../lib.sh"

ASM=/usr/share/java/asm.jar
LIBRARIES=$(fixture_classes support any -cp $ASM):$ASM
declare -A MODE_FLAGS=([tiered]="" [interpreter]=-Xint [c1]="-Xbatch -XX:TieredStopAtLevel=1"
    [c2]="-Xbatch -XX:-TieredCompilation")

expected() {
    sed -n "s/^$2 //p" "$FIXTURES/cases/$1/expect"
}

gives_known_counts() {
    local name=$1 jdk=$2 mode=$3 classes flags mode_flags
    classes=$(fixture_classes "cases/$name" "$jdk" -cp "$LIBRARIES")
    read -ra flags <<<"$(expected "$name" flags)"
    read -ra mode_flags <<<"${MODE_FLAGS[$mode]}"
    local program=("${flags[@]}" -cp "$classes:$LIBRARIES" Main) plain=$SCRATCH/$name-$jdk.out

    [[ -f $plain ]] || "$(java_of "$jdk")" "${program[@]}" >"$plain"
    profile "$jdk" threshold=0 "${mode_flags[@]}" "${program[@]}" >profiled.out
    assert_same "$plain" profiled.out
    report_rows aprof.txt | awk -v expect="$FIXTURES/cases/$name/expect" -f "$ROOT/tests/lib/expect.awk"
}

for folder in "$FIXTURES"/cases/*/; do
    name=$(basename "$folder")
    for jdk in $(jdks "$(expected "$name" jdk)"); do
        for mode in ${MODES:-tiered}; do
            run_test gives_known_counts "$name" "$jdk" "$mode"
        done
    done
done
