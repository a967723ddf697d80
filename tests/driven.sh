# shellcheck shell=bash disable=SC2034
# Runs fixtures/driven, a program that allocates on order, in the current folder. Source it after lib.sh.

DRIVEN=(-XX:+UseSerialGC -cp "$(fixture_classes driven)" Driven)

# drive OPTIONS ORDER...: a whole profiled run.
drive() {
    profile "$DEFAULT_JDK" "$1" "${DRIVEN[@]}" "${@:2}"
}

driven_confirmed_or_ended() {
    grep -qx "done $driven_orders" driven.out || ! kill -0 "$PID"
}

driven_await() {
    wait_until driven_confirmed_or_ended
    assert_contains driven.out "^done $driven_orders$"
}

# driven_start JDK [JVM_ARGUMENT...]: returns once it waits for orders. Sets PID, and writes driven.out and driven.err.
# The array LAUNCHER may hold a command to start it with.
driven_start() {
    rm -f driven.in
    mkfifo driven.in
    : >driven.out
    "${LAUNCHER[@]}" "$(java_of "$1")" "${@:2}" "${DRIVEN[@]}" serve <driven.in >driven.out 2>driven.err &
    PID=$!
    exec {driven_input}>driven.in
    driven_orders=0
    driven_await
}

# driven_profile OPTIONS: driven_start, under the agent.
driven_profile() {
    driven_start "$DEFAULT_JDK" "-agentpath:$AGENT=$1"
}

# order ORDER: returns once it is carried out.
order() {
    echo "$1" >&"$driven_input"
    driven_orders=$((driven_orders + 1))
    driven_await
}

# driven_end: it must end normally, having printed nothing but its own lines.
driven_end() {
    echo exit=0 >&"$driven_input"
    wait "$PID" || fail "the program ended with status $?:"$'\n'"$(cat driven.err)"
    exec {driven_input}>&-
    assert_equal "" "$(grep -Ev '^(done|port) [0-9]+$' driven.out)" "unexpected output"
}

# build_library JDK FIXTURE LIBRARY: compiles one C file of the fixtures.
build_library() {
    local include
    include=$(jdk_home "$1")/include
    cc -shared -fPIC -I"$include" -I"$include/linux" "$FIXTURES/$2" -o "$3"
}

# has_items FILE COUNT
has_items() {
    [[ $(objects_of "$1" type Item) == "$2" ]]
}

# refused PATTERN COMMAND...: status 2, with the message on standard error only.
refused() {
    assert_status 2 "${@:2}"
    assert_contains stderr "$1"
    assert_lacks stdout .
}

refuses_dump() {
    ! "$JTALLY" dump "$PID" >/dev/null
}

resident_kb() {
    awk '$1 == "VmRSS:" { print $2 }' "/proc/$1/status"
}

# attach_cycles COUNT: attaches and stops a running program, which must count exactly each time.
attach_cycles() {
    local cycle
    for ((cycle = 1; cycle <= $1; cycle++)); do
        "$JTALLY" attach "$PID" threshold=0:time=50ms >/dev/null
        order "items=$cycle"
        "$JTALLY" stop "$PID" >/dev/null
        assert_equal "$cycle" "$(objects_of aprof.txt type Item)" "items in cycle $cycle"
    done
}
