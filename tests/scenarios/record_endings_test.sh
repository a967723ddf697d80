#!/usr/bin/env bash
# How `record` and `causal` end when they overlap, are killed or are interrupted, or when the JVM or the disk fails them.
# shellcheck disable=SC2016
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/driven.sh"
source "$ROOT/tests/lib/recording.sh"
source "$ROOT/tests/lib/causal.sh"

JAVA=$(java_of "$DEFAULT_JDK")
DRIVEN=(-Xmx64m -XX:TieredStopAtLevel=1 "${DRIVEN[@]}")
PROGRESS=$(bottleneck_line progress)

is_profiled() {
    grep -qx jtally-rescuer /proc/"$PID"/task/*/comm
}

is_idle() {
    [[ $(cat /proc/"$PID"/task/*/comm | grep ^jtally) == jtally-control ]]
}

# A signal stops the threads one by one, as each is next scheduled.
is_suspended() {
    [[ $(awk '$1 == "State:" { print $2 }' /proc/"$PID"/task/*/status | sort -u) == T ]]
}

# record_as NAME ARGUMENT...: in the background, with NAME for all of its files.
record_as() {
    "$JTALLY" record "$PID" -o "$@" >"$1.out" 2>"$1.err" {driven_input}>&- &
}

# They come every second, and nothing outside the command shows them.
await_checkpoint() {
    sleep 3
}

start_experiments() {
    bottlenecks_start "$DEFAULT_JDK" single
    "$JTALLY" causal --progress "$PROGRESS" -s Bottlenecks --duration 1h "$@" "$PID" >summary 2>messages 7>&- &
    RECORDER=$!
    wait_until grep -q Experimenting messages
}

profiling_ends_with_a_killed_recorder() {
    driven_start "$1"
    start_recording "$PID"
    is_profiled
    kill -KILL "$RECORDER"
    wait_until is_idle

    # The agent opens its log before it rewrites any class.
    record_as early log.file=attach.log
    wait_until test -e attach.log
    kill -KILL $!
    wait_until refuses_dump
    wait_until is_idle
    driven_end
}

a_lease_ends_nothing_that_it_did_not_start() {
    driven_start "$DEFAULT_JDK"
    start_recording "$PID"
    order items=5
    kill -STOP "$RECORDER"
    "$JTALLY" stop "$PID"
    "$JTALLY" attach "$PID" file=
    kill -CONT "$RECORDER"
    await_recording
    assert_recorded profile 5 summary
    assert_contains messages 'cut short after .*, because another command stopped'
    assert_contains profile.json 'cut short'

    start_recording "$PID"
    kill -KILL "$RECORDER"
    wait "$RECORDER" || true
    "$JTALLY" dump "$PID" >/dev/null
    "$JTALLY" dump "$PID" >/dev/null
    driven_end
}

overlapping_recordings_each_get_their_window() {
    driven_start "$DEFAULT_JDK"
    record_as first
    local first=$!
    record_as second
    local second=$!
    wait_until grep -q Recording first.err
    wait_until grep -q Recording second.err
    order items=1
    start_recording "$PID" --duration 1h
    order items=20
    kill -INT $first
    wait $first
    order items=300
    kill -INT $second
    wait $second
    order items=4000
    interrupt_recording
    assert_recorded first 21 first.out
    assert_recorded second 321 second.out
    assert_recorded profile 4320 summary
    assert_lacks <(cat first.err second.err messages) 'cut short'
    refused 'not attached' "$JTALLY" dump "$PID"

    start_recording "$PID" --duration 1h
    driven_end
    await_recording
    assert_contains messages 'cut short after .*, because the JVM ended'
}

# A second signal would make the JVM print its threads.
commands_that_attach_at_once_send_one_signal() {
    local name recorders=()
    driven_start "$DEFAULT_JDK"
    # While the test has the turn, they all line up.
    exec 9<"/proc/$PID/fd"
    flock 9
    for name in a b c d; do
        record_as $name 9<&-
        recorders+=($!)
    done
    sleep 1
    assert_lacks <(cat /proc/"$PID"/task/*/comm) 'Attach Listener'
    exec 9<&-
    for name in a b c d; do wait_until grep -q Recording $name.err; done
    kill -INT "${recorders[@]}"
    wait "${recorders[@]}"
    driven_end
    assert_lacks driven.out 'Full thread dump'
}

a_killed_jvm_leaves_its_last_checkpoint() {
    driven_profile file=
    start_recording "$PID"
    order items=70
    await_checkpoint
    kill -KILL "$PID"
    assert_status 2 wait "$RECORDER"
    assert_recorded profile 70 summary
    assert_contains messages 'it was killed'
    assert_contains summary 'the end of the run is missing'
}

a_killed_command_leaves_its_last_checkpoint() {
    LAUNCHER=("$JTALLY" record --)
    driven_start "$DEFAULT_JDK"
    local recorder=$PID
    PID=$(pgrep -P $recorder)
    order items=70
    await_checkpoint
    kill -KILL "$PID"
    assert_status 137 wait $recorder
    assert_recorded profile 70 driven.out
    assert_contains driven.err 'it was killed'
}

a_suspended_jvm_does_not_hold_the_command() {
    driven_start "$DEFAULT_JDK"
    start_recording "$PID"
    order items=8
    await_checkpoint
    kill -STOP "$PID"
    wait_until is_suspended
    kill -TERM "$RECORDER"
    assert_status 2 wait "$RECORDER"
    assert_contains messages 'it is suspended'
    assert_recorded profile 8 summary
    kill -CONT "$PID"
    wait_until is_idle
    driven_end
}

a_jvm_without_descriptors_is_recorded() {
    LAUNCHER=(prlimit --nofile=200)
    driven_start "$DEFAULT_JDK"
    order items=1
    start_recording "$PID"
    order main=Hoarder
    order items=6
    interrupt_recording
    assert_recorded profile 6 summary
    is_idle
    driven_end

    driven_profile file=
    order items=1
    order main=Hoarder
    start_recording "$PID"
    order items=7
    # The recording has both spare descriptors, so this one has to wait.
    record_as third
    local third=$!
    wait_until grep -q 'waiting for process .* out of descriptors' third.err
    kill -INT $third
    assert_status 2 wait $third
    interrupt_recording
    assert_recorded profile 7 summary
    "$JTALLY" stop "$PID"
    driven_end
}

# on_small_disk SCRIPT ARGUMENT...: runs it in a folder with 2 MB of room, where `fill` takes all that is left.
on_small_disk() {
    mkdir -p disk
    unshare --mount --map-root-user mount -t tmpfs disk disk || skip 'this system allows no mounts'
    unshare --mount --map-root-user bash -c \
        'mount -t tmpfs -o size=2m disk disk && cd disk && fill() { cat /dev/zero >>filler; } 2>/dev/null && export -f fill && '"$1" \
        - "${@:2}"
}

a_full_disk_is_no_success() {
    on_small_disk true
    # The disk has room again by the time that `record` writes. It is held, so that the JVM's file is all that it has.
    cat >launch.sh <<'END'
kill -STOP $PPID
{ until [[ -s ../served ]]; do sleep 0.05; done; fill; echo items=9; } | "$@" serve >../served
rm filler
kill -CONT $PPID
END
    assert_status 2 on_small_disk '"$@"; exit' "$JTALLY" record -- bash ../launch.sh "$JAVA" "${DRIVEN[@]}"
    assert_contains stderr 'could not write it, as on a full disk'
    assert_contains stderr 'nothing was recorded'
    assert_lacks stdout .

    # The second JVM cannot write even its first profile.
    assert_status 2 on_small_disk '"$@"; exit' "$JTALLY" record -- \
        bash -c 'kill -STOP $PPID; "$@"; fill; "$@"; rm filler; kill -CONT $PPID' - "$JAVA" "${DRIVEN[@]}" items=1
    assert_contains stderr 'is left out'

    assert_status 2 on_small_disk '"$@"' "$JTALLY" causal --progress Main:1 -- \
        bash -c 'fill; yes "" >>profile.coz; sleep 1'
    assert_contains stderr 'cannot add to profile.coz: No space'
}

lost_output_is_no_success() {
    assert_status 2 bash -c '"$@" >&-' - "$JTALLY" record -- "$JAVA" "${DRIVEN[@]}" items=3
    assert_contains stderr 'cannot write standard output'
    assert_equal 3 "$(items_in profile.json)"
    assert_status 2 bash -c '"$@" >/dev/full' - "$JTALLY" --version
    assert_status 2 bash -c '"$@" >/dev/full' - "$JTALLY" record --help
}

the_log_of_an_attach_goes_into_its_report() {
    driven_start "$DEFAULT_JDK"
    mkdir out
    "$JTALLY" attach "$PID" file=out/report.txt time=10ms
    mv out away
    wait_until has_note 'cannot write .*out/report.txt'
    driven_end
    assert_lacks driven.err jtally:
}

has_note() {
    "$JTALLY" dump "$PID" --json | jq -r '.notes[]' | grep "$1"
}

experiments_end_with_a_killed_command() {
    start_experiments
    # Another lease does not keep them going.
    "$JTALLY" record "$PID" >/dev/null 2>other 7>&- &
    wait_until grep -q Recording other
    kill -KILL "$RECORDER"
    wait_until is_idle
    assert_contains profile.coz '^shutdown.*reason=stopped$'
    wait_until grep -q 'cut short' other
    bottlenecks_end
}

experiments_on_a_killed_jvm_say_so() {
    start_experiments
    kill -KILL "$PID"
    assert_status 2 wait "$RECORDER"
    assert_contains messages 'was killed'
}

for jdk in $(jdks); do
    [[ -n ${EVERYWHERE:-} || $jdk == "$DEFAULT_JDK" ]] || continue
    run_test profiling_ends_with_a_killed_recorder "$jdk"
done
run_test a_lease_ends_nothing_that_it_did_not_start
run_test overlapping_recordings_each_get_their_window
run_test commands_that_attach_at_once_send_one_signal
run_test a_killed_jvm_leaves_its_last_checkpoint
run_test a_killed_command_leaves_its_last_checkpoint
run_test a_suspended_jvm_does_not_hold_the_command
run_test a_jvm_without_descriptors_is_recorded
run_test a_full_disk_is_no_success
run_test lost_output_is_no_success
run_test the_log_of_an_attach_goes_into_its_report
run_test experiments_end_with_a_killed_command
run_test experiments_on_a_killed_jvm_say_so
