#!/usr/bin/env bash
# Attaches to and stops a busy program CYCLES times on each JDK, and watches its memory, threads and descriptors.
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/driven.sh"

HALF=$((${CYCLES:-100} / 2))
ALLOWED_GROWTH_KB=16384
ALLOWED_OVER_IDLE_AGENT_KB=8192
exec 3>&1

descriptors() {
    find "/proc/$PID/fd" -mindepth 1 | wc -l
}

# idle_cycles COUNT
idle_cycles() {
    local cycle
    for ((cycle = 1; cycle <= $1; cycle++)); do
        "${LOAD_AGENT[@]}" "$PID" "$PWD/idle.so"
    done
}

# measure_growth JDK CYCLES_FUNCTION: leaves the program running. Sets GROWTH_KB and OPEN from the second half.
measure_growth() {
    local middle
    driven_start "$1" -Xms32m -Xmx32m -XX:+AlwaysPreTouch
    order busy
    "$2" "$HALF"
    middle=$(resident_kb "$PID")
    OPEN=$(descriptors)
    "$2" "$HALF"
    GROWTH_KB=$(($(resident_kb "$PID") - middle))
    echo "JDK $1, $2: $middle KB resident after $HALF, and $GROWTH_KB KB more after $((2 * HALF))" >&3
}

survives_and_does_not_grow() {
    local allowed=$ALLOWED_GROWTH_KB api=.
    # These JDKs keep some classes of every retransformation, whichever agent asks for it: see docs/running-jvm.md.
    if (($1 == 8 || $1 >= 21)); then
        (($1 > 8)) || api=$(jdk_home "$1")/lib/tools.jar
        LOAD_AGENT=("$(java_of "$1")" -XX:TieredStopAtLevel=1 -cp "$(fixture_classes attach_api "$1" -cp "$api"):$api" LoadAgent)
        build_library "$1" driven/idle_agent.c idle.so
        measure_growth "$1" idle_cycles
        driven_end
        allowed=$((GROWTH_KB + ALLOWED_OVER_IDLE_AGENT_KB))
    fi
    measure_growth "$1" attach_cycles
    ((GROWTH_KB <= allowed)) || fail "resident memory grew by $GROWTH_KB KB, and $allowed KB is allowed"
    assert_between 0 $((OPEN + 2)) "$(descriptors)" "open descriptors"
    assert_equal jtally-control "$(cat "/proc/$PID"/task/*/comm | grep ^jtally)" "the agent's threads"
    driven_end
}

for jdk in $(jdks); do run_test survives_and_does_not_grow "$jdk"; done
