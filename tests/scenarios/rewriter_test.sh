#!/usr/bin/env bash
# Classes at the JVM's limits run under the agent, and a program cannot tell that it was rewritten.
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/lib/hard.sh"

QUICK='.'

objects_at() {
    objects_of aprof.txt location "$1" java.lang.Object
}

counts_in_hard_classes() {
    local runner names
    runner=$(hard_classes)
    mapfile -t names < <(basename -s .class "$SCRATCH"/sound/*)
    profile "$1" threshold=0 -Xss8m -cp "$runner:$SCRATCH/sound" RunEach "${names[@]}"
    for expected in LongJumps.run=7003 LongJumpsVersion50.run=7003 LongJumpsNoFrames.run=7003 Subroutine.run=3502 \
        DeadCode.run=1 DeadCodeNoFrames.run=1 LastLocal.run=1 'BeforeSuper.<init>=3500' Oddities.run=2 \
        Oddities.nul�lone�pair𝒳=1 NativeOfAnotherType.run=1 NearlyFullPool.run=3 FullPool.run=0; do
        assert_equal "${expected#*=}" "$(objects_at "${expected%=*}")" "${expected%=*}"
    done
    # 1,534 bytes are left for probes of 5 to 12 bytes.
    assert_between 127 306 "$(objects_at HugeMethod.run)"
    assert_contains aprof.txt 'HugeMethod.run.*size limit'
    assert_contains aprof.txt '\bFullPool.run.*pool is full'
}

program_sees_no_difference() {
    local classes
    classes=$(fixture_classes rewriter/Mirror.java)
    "$(java_of "$1")" -cp "$classes" Mirror >plain
    profile "$1" "" -cp "$classes" Mirror >profiled
    assert_same plain profiled
    assert_contains profiled 'loader collected: true'
    assert_lacks profiled 'no failure|NeverInitialised initialised'
    (($1 < 17)) || assert_contains profiled 'Cannot read field "next" because'
}

for jdk in $(jdks); do
    run_test counts_in_hard_classes "$jdk"
    run_test program_sees_no_difference "$jdk"
done
