#!/usr/bin/env bash
# jtally attach, dump and stop, on JVMs that keep running.
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/driven.sh"

NOBODY=(setpriv --reuid=65534 --regid=65534 --clear-groups)

attach_dump_stop() {
    driven_start "$1" -Xverify:all
    order busy
    order items=11
    PATH=/nowhere assert_status 0 "$JTALLY" attach "$PID" threshold=0 data=p.json
    assert_contains stdout "Writing $(pwd -P)/aprof.txt"
    refused 'already attached' "$JTALLY" attach "$PID" file=other.txt
    order items=300
    "$JTALLY" dump "$PID" >dump.txt
    assert_equal 300 "$(SECTION=DUMP objects_of dump.txt location Driven.makeItems Item)"
    order items=50
    assert_status 0 "$JTALLY" stop "$PID"
    assert_contains stdout 'original bytecode is restored'
    assert_contains aprof.txt 'already on a stack keep their old code'
    assert_equal 350 "$(SECTION=LAST objects_of aprof.txt type Item)"
    refused 'not attached' "$JTALLY" dump "$PID"
    refused 'not attached' "$JTALLY" stop "$PID"
    order items=7
    "$JTALLY" attach "$PID" threshold=0 file=at-exit.txt
    order items=8
    driven_end
    assert_equal 8 "$(objects_of at-exit.txt type Item)"
    assert_equal '' "$(find . -name '.attach_pid*' -o -name other.txt)"
}

an_idle_jvm_shows_nothing() {
    driven_start "$DEFAULT_JDK"
    "$JTALLY" attach "$PID" threshold=0
    "$JTALLY" dump "$PID" >/dev/null
    "$JTALLY" stop "$PID"
    assert_equal "" "$(report_rows aprof.txt)"
    driven_end
}

# `make attach-cycles` does a hundred.
cycles_under_load() {
    driven_start "$DEFAULT_JDK"
    order busy
    attach_cycles 4
    driven_end
}

a_jvm_started_with_the_agent_obeys_too() {
    driven_start "$DEFAULT_JDK" -XX:+DisableAttachMechanism "-agentpath:$AGENT=threshold=0"
    order items=12
    refused 'already attached, by -agentpath' "$JTALLY" attach "$PID"
    "$JTALLY" dump "$PID" --json -o now.json
    "$JTALLY" report now.json --threshold 0 >now.txt
    assert_equal 12 "$(objects_of now.txt type Item)"
    assert_status 0 "$JTALLY" stop "$PID"
    assert_contains stdout 'keep their probes'
    order items=100
    "$JTALLY" attach "$PID" threshold=0 file=again.txt
    order items=5
    driven_end
    assert_equal 12 "$(objects_of aprof.txt type Item)"
    assert_equal 5 "$(objects_of again.txt type Item)"
}

jcmd_can_attach() {
    driven_start "$DEFAULT_JDK"
    "$(jdk_home "$DEFAULT_JDK")/bin/jcmd" "$PID" JVMTI.agent_load "$AGENT" '"threshold=0:file=j.txt"'
    order items=6
    "$JTALLY" stop "$PID"
    assert_equal 6 "$(objects_of j.txt type Item)"
    driven_end
}

other_processes_are_not_signalled() {
    local command
    # A background job would ignore SIGQUIT.
    env --default-signal=QUIT sleep 600 &
    for command in attach stop top 'dump --json'; do
        # shellcheck disable=SC2086
        refused 'is not a JVM' "$JTALLY" $command $!
    done
    kill -0 $!
    for command in attach stop top dump; do
        refused 'no such process' "$JTALLY" "$command" 99999999
        refused 'not a process id' "$JTALLY" "$command" 0
    done
}

refusals_leave_the_jvm_running() {
    driven_start "$DEFAULT_JDK"
    refused 'not attached' "$JTALLY" top "$PID"
    refused "unknown option 'fiel'; the nearest is 'file'" "$JTALLY" attach "$PID" fiel=x
    refused 'cannot write .*/missing/r.txt' "$JTALLY" attach "$PID" file=missing/r.txt
    refused 'is a thread of process' "$JTALLY" attach "$(find "/proc/$PID/task" -mindepth 1 -maxdepth 1 ! -name "$PID" -printf '%f\n' -quit)"
    kill -STOP "$PID"
    wait_until grep -q '^State:.T' "/proc/$PID/status"
    refused suspended "$JTALLY" attach "$PID"
    kill -CONT "$PID"
    mkdir out
    "$JTALLY" attach "$PID" file=out/r.txt
    rm -r out
    refused 'stopped, but without a last report' "$JTALLY" stop "$PID"
    attach_cycles 1
    driven_end
}

# disabled_attach_is_refused JDK FLAG...
disabled_attach_is_refused() {
    echo +DisableAttachMechanism >flags
    driven_start "$@"
    refused 'attach is disabled' "$JTALLY" attach "$PID"
    driven_end
}

attaches_without_signals() {
    driven_start "$DEFAULT_JDK" -Xrs
    attach_cycles 1
    driven_end
}

attaches_while_the_jvm_starts() {
    local java
    java=$(java_of "$1")
    mkfifo orders
    "$java" "${DRIVEN[@]}" serve <orders >output &
    exec {orders}>orders
    wait_until grep -q libjvm "/proc/$!/maps"
    "$JTALLY" attach $! threshold=0
    echo items=3 >&"$orders"
    exec {orders}>&-
    wait $!
    assert_equal 3 "$(objects_of aprof.txt type Item)"
    assert_equal "done 0 done 1" "$(xargs <output)"
}

# Copies what another user must be able to read.
share_with_everyone() {
    ((EUID == 0)) || skip 'acting as another user needs root'
    chmod a+rx "$SCRATCH"
    chmod a+rwx .
    cp -r "$JTALLY" "$AGENT" "${DRIVEN[2]}"/*.class .
    JTALLY=$PWD/jtally
    DRIVEN[2]=.
    "${NOBODY[@]}" "$(java_of "$1")" -version || skip "other users cannot run JDK $1"
}

only_the_owner_and_root_may_ask() {
    share_with_everyone "$1"
    LAUNCHER=("${NOBODY[@]}")
    driven_start "$1"
    attach_cycles 1
    "${NOBODY[@]}" "$JTALLY" attach "$PID"
    local command stranger=(setpriv --reuid=65533 --regid=65533 --clear-groups) channel
    for command in attach stop top 'dump --json'; do
        # shellcheck disable=SC2086
        refused 'belongs to another user' "${stranger[@]}" "$JTALLY" $command "$PID"
    done
    # The agent checks for itself, whatever the client.
    channel=$(grep -o "jtally-$PID-.*" /proc/net/unix | sort -u)
    echo DUMP | "${NOBODY[@]}" socat -t 20 - "ABSTRACT-CONNECT:$channel" >owner.txt
    echo DUMP | "${stranger[@]}" socat -t 20 - "ABSTRACT-CONNECT:$channel" >stranger.txt || true
    assert_contains owner.txt 'DUMP allocation dump'
    assert_lacks stranger.txt .
    driven_end
}

for jdk in $(jdks); do
    run_test attach_dump_stop "$jdk"
    run_test disabled_attach_is_refused "$jdk" -XX:Flags=flags
done
for jdk in $(jdks 21); do run_test disabled_attach_is_refused "$jdk" -XX:-EnableDynamicAgentLoading; done
run_test disabled_attach_is_refused "$DEFAULT_JDK" -XX:-UsePerfData -XX:+DisableAttachMechanism
run_test an_idle_jvm_shows_nothing
run_test cycles_under_load
run_test a_jvm_started_with_the_agent_obeys_too
run_test jcmd_can_attach
run_test other_processes_are_not_signalled
run_test refusals_leave_the_jvm_running
run_test attaches_without_signals
run_test attaches_while_the_jvm_starts "$(jdks | head -n 1)"
run_test only_the_owner_and_root_may_ask "$(jdks | head -n 1)"
