#!/usr/bin/env bash
# A stop leaves the JVM as it was, and jtally and another profiler can come and go in any order.
# The other one is fixtures/neighbour. With ASPROF=PATH/TO/asprof, async-profiler is tried too.
# EVERYWHERE=1 runs each test on every JDK.
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/driven.sh"

DRIVEN=(-XX:+UseSerialGC -cp "${DRIVEN[2]}:$(fixture_classes neighbour)" Driven)
OPTIONS=threshold=0:cpu=10ms:data=p.json
ulimit -c 0

jcmd() {
    "$(jdk_home "$JDK")/bin/jcmd" -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC "$PID" "$@"
}

# begin JDK [JVM_ARGUMENT...]
begin() {
    JDK=$1
    build_library "$1" neighbour/neighbour.c libneighbour.so
    driven_start "$@"
}

traces() {
    order main=Neighbour=traces
    cat traces
}

state() {
    jcmd VM.flags -all | grep -E 'Inline|DebugNonSafepoints|Huge|WhiteBox'
    grep libjvm.so "/proc/$PID/maps" | cut -d' ' -f1,2
    traces
}

stop_undoes_every_change() {
    local options log=-Xlog:gc:file=gc.log
    (($1 > 8)) || log=-Xloggc:gc.log
    begin "$1" -XX:+UnlockDiagnosticVMOptions -Xmn64m -XX:MetaspaceSize=1g "$log" -XX:OnOutOfMemoryError=true
    state >before
    for options in "$OPTIONS" "$OPTIONS:-allocations" "$OPTIONS" "$OPTIONS"; do
        "$JTALLY" attach "$PID" "$options"
        state >during
        assert_contains during '^abort$'
        assert_contains during 'DebugNonSafepoints +:?= true'
        "$JTALLY" stop "$PID"
        state >after
        assert_same before after
    done
    assert_contains during '^JNI function$'
    assert_lacks gc.log 'Full'
    driven_end
}

sampling_discards_no_compiled_code() {
    begin "$1" -Xbatch -XX:TieredStopAtLevel=1
    order items=100000
    order items=100000
    jcmd Compiler.codelist | grep Driven.makeItems >before
    "$JTALLY" attach "$PID" "$OPTIONS:-allocations"
    "$JTALLY" stop "$PID"
    jcmd Compiler.codelist | grep Driven.makeItems >after
    assert_same before after
    assert_contains aprof.txt '^Note: Code that was compiled before the attach has coarser positions'
    driven_end
}

mock() {
    [[ $1 == start ]] || order main=Neighbour=check
    order "main=Neighbour=$1"
}

async_profiler() {
    if [[ $1 == start ]]; then "$ASPROF" start -e cpu --alloc 100k --lock 1ms --nativemem 1m -f "$PWD/other.jfr" "$PID"; else "$ASPROF" stop "$PID" >/dev/null; fi
}

# play TOOL STEPS: `(` and `)` start and stop jtally, and `[` and `]` the other tool.
play() {
    local i
    for ((i = 0; i < ${#2}; i++)); do
        case ${2:i:1} in
        '[') "$1" start ;;
        ']') "$1" stop ;;
        '(') "$JTALLY" attach "$PID" "$OPTIONS" ;;
        ')')
            order items=100000
            "$JTALLY" stop "$PID"
            assert_equal 100000 "$(objects_of aprof.txt type Item)" "items at step $i"
            ;;
        esac
    done
}

# in_this_order JDK TOOL start|attached STEPS
in_this_order() {
    local agent=()
    [[ $3 == attached ]] || agent=("-agentpath:$AGENT=$OPTIONS")
    begin "$1" -XX:TieredStopAtLevel=1 "${agent[@]}"
    play "$2" "$4"
    # What jtally had to leave beneath the other tool's hooks goes at the next stop.
    play "$2" '()[]'
    [[ $2 != mock ]] || assert_equal '' "$(traces)" 'what leads into jtally'
    driven_end
}

for jdk in $(jdks); do
    [[ -n ${EVERYWHERE:-} || $jdk =~ ^(8|25|$DEFAULT_JDK)$ ]] || continue
    run_test stop_undoes_every_change "$jdk"
    [[ -n ${EVERYWHERE:-} || $jdk == "$DEFAULT_JDK" ]] || continue
    ((jdk == 8)) || run_test sampling_discards_no_compiled_code "$jdk"
    for tool in mock ${ASPROF:+async_profiler}; do
        for steps in '[]()' '[()]' '[(])' '([])' '([)()]' '()[]'; do run_test in_this_order "$jdk" "$tool" attached "$steps"; done
        for steps in '[])' '[)]'; do run_test in_this_order "$jdk" "$tool" start "$steps"; done
    done
done
