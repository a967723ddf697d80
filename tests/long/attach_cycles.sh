#!/usr/bin/env bash
# Attaches to and stops a busy program CYCLES times on each JDK, and watches its memory, threads and descriptors.
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/driven.sh"

ALLOWED_GROWTH_KB=16384
exec 3>&1

descriptors() {
    find "/proc/$PID/fd" -mindepth 1 | wc -l
}

survives_and_does_not_grow() {
    local half=$((${CYCLES:-100} / 2)) middle last open
    driven_start "$1" -Xms32m -Xmx32m -XX:+AlwaysPreTouch
    order busy
    attach_cycles "$half"
    middle=$(resident_kb "$PID")
    open=$(descriptors)
    attach_cycles "$half"
    last=$(resident_kb "$PID")
    echo "JDK $1: resident KB after $half cycles $middle, after $((2 * half)) cycles $last" >&3
    assert_between 0 $((middle + ALLOWED_GROWTH_KB)) "$last" "resident KB"
    assert_between 0 $((open + 2)) "$(descriptors)" "open descriptors"
    assert_equal jtally-control "$(cat "/proc/$PID"/task/*/comm | grep ^jtally)" "the agent's threads"
    driven_end
}

for jdk in $(jdks); do run_test survives_and_does_not_grow "$jdk"; done
