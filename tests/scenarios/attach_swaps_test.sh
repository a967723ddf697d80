#!/usr/bin/env bash
# A visit never undoes what a debugger or another agent has done to a class.
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/driven.sh"

DRIVEN[2]+=:$(fixture_classes visits)
SERVICE="Swaps\$Service"

# start_with_swaps JDK [JVM_ARGUMENT...]
start_with_swaps() {
    mkdir META-INF
    printf '%s\n' 'Premain-Class: Swaps' 'Can-Redefine-Classes: true' 'Can-Retransform-Classes: true' \
        >META-INF/MANIFEST.MF
    zip -q swaps.jar META-INF/MANIFEST.MF
    driven_start "$@" -XX:TieredStopAtLevel=1 -javaagent:swaps.jar
}

# swaps ORDER...: the program ends if it finds another version than `code=` or `tag=` expects.
swaps() {
    local step
    for step; do order "main=Swaps=$step"; done
}

hot_swaps_outlast_every_visit() {
    start_with_swaps "$1"
    swaps code=1
    "$JTALLY" attach "$PID" threshold=0
    swaps code=1 tag=1 swap=2 code=2 tag=2 swapInVain=3
    "$JTALLY" stop "$PID"
    assert_equal 2002 "$(objects_of aprof.txt type "$SERVICE")"
    swaps code=2 tag=2 swap=4 retransform code=4
    "$JTALLY" attach "$PID" threshold=0
    swaps code=4 tag=4
    driven_end
    assert_equal 1001 "$(objects_of aprof.txt type "$SERVICE")"
}

a_patch_outlasts_the_agent_that_made_it() {
    start_with_swaps "$1"
    swaps watch
    "$JTALLY" attach "$PID" threshold=0
    swaps watched patchAndWithdraw=2
    "$JTALLY" stop "$PID"
    swaps code=2 watched
    driven_end
    assert_equal 1001 "$(objects_of aprof.txt type "$SERVICE")"
}

a_change_that_cannot_be_had_back_is_left_alone() {
    start_with_swaps "$1"
    swaps patchAndWithdraw=2
    "$JTALLY" attach "$PID" threshold=0
    swaps code=2
    order items=5
    assert_status 0 "$JTALLY" stop "$PID"
    assert_contains stdout 'original bytecode is restored\.'
    swaps code=2
    driven_end
    assert_contains aprof.txt '^Swaps.Service - another agent or a debugger has changed it'
    assert_equal 5 "$(objects_of aprof.txt type Item)"
}

# Before JDK 20, an agent that comes before jtally is given the class from before a hot swap.
a_swap_that_another_agent_undoes_is_noted() {
    start_with_swaps "$1"
    swaps code=1
    "$JTALLY" attach "$PID"
    "$JTALLY" stop "$PID"
    assert_lacks aprof.txt hot-swapped
    swaps swap=2 code=2 watch code=1
    "$JTALLY" attach "$PID"
    driven_end
    assert_contains aprof.txt '^Note: Another agent has retransformed a hot-swapped class'
}

for jdk in $(jdks); do
    [[ -n ${EVERY_JDK:-} || $jdk == @(8|"$DEFAULT_JDK") ]] || continue
    run_test hot_swaps_outlast_every_visit "$jdk"
    run_test a_patch_outlasts_the_agent_that_made_it "$jdk"
    run_test a_change_that_cannot_be_had_back_is_left_alone "$jdk"
    ((jdk >= 20)) || run_test a_swap_that_another_agent_undoes_is_noted "$jdk"
done
