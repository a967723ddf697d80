#!/usr/bin/env bash
# jtally record, of a command and of a running JVM, and jtally subtract.
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/driven.sh"
source "$ROOT/tests/lib/recording.sh"

QUICK='is_recorded_whole|is_attached_and_stopped|bad_usage'

JAVA=$(java_of "$DEFAULT_JDK")
DRIVEN=(-Xmx64m -XX:TieredStopAtLevel=1 "${DRIVEN[@]}")

assert_timeline_adds_up() {
    assert_equal "$(jq -c '[.totals.objects, .totals.bytes]' "$1")" \
        "$(jq -c '.timeline.slices | [(map(.objects) | add), (map(.bytes) | add)]' "$1")" "the timeline of $1"
}

a_command_is_recorded_whole() {
    local line
    line=$(grep -n 'the line of items' "$FIXTURES/driven/Driven.java" | cut -d: -f1)
    assert_status 7 "$JTALLY" record -- "$(java_of "$1")" "${DRIVEN[@]}" items=500000 exit=7
    assert_recorded profile 500000 stdout
    assert_contains stdout "^ +8,0[0-9]{2},[0-9]{3} +9[0-9.]+%  Driven.makeItems:$line  \(99% Item\)$"
    assert_contains stdout '^Not counted: '
    assert_contains stdout '^The figures include objects that the JIT optimised away'
    assert_between 10 40 "$(wc -l <stdout)" "lines of the summary"
    assert_same stdout <("$JTALLY" report profile.json --format summary)
    assert_timeline_adds_up profile.json
    if (($1 == 8)); then
        assert_contains stdout '^Note: There are no sampled stacks'
    else
        assert_between 1 1000 "$(jq '.stacks | length' profile.json)" stacks
    fi
}

every_jvm_of_a_script_is_added_up() {
    mkdir out module
    # The last JVM outlives the script.
    cat >launch.sh <<'END'
cd module
"$@" items=1 & "$@" items=20 & wait
tail --pid=$$ -s 0.05 -f /dev/null | "$@" serve items=300 >served &
until [[ -s served ]]; do sleep 0.05; done
END
    assert_status 0 "$JTALLY" record -o out/all.json -- bash launch.sh "$JAVA" "${DRIVEN[@]}"
    assert_recorded out/all 321 stdout
    assert_contains stdout ' in 3 JVMs'
}

a_window_of_a_command_leaves_it_running() {
    # The recorder is held until the first items have been made.
    # shellcheck disable=SC2016
    local held=(bash -c 'kill -STOP $PPID; exec "$@"' -)
    LAUNCHER=("$JTALLY" record --delay 1s --duration 1h -- "${held[@]}")
    driven_start "$DEFAULT_JDK"
    order items=1000
    kill -CONT "$PID"
    wait_until grep -q Recording driven.err
    order items=30
    kill -INT "$PID"
    wait "$PID"
    assert_recorded profile 30 driven.out
    assert_contains driven.out '^A window of '

    LAUNCHER=("$JTALLY" record --duration 1s -o timed -- "${held[@]}")
    driven_start "$DEFAULT_JDK"
    order items=5
    kill -CONT "$PID"
    wait_until grep -q 'the command is still running' driven.err
    order items=1000
    echo exit=0 >&"$driven_input"
    wait "$PID"
    assert_recorded timed 5 driven.out
}

a_running_jvm_is_attached_and_stopped() {
    driven_start "$1"
    order items=1000
    start_recording "$PID" --delay 10ms
    order items=40
    interrupt_recording
    assert_recorded profile 40 summary
    refused 'not attached' "$JTALLY" dump "$PID"

    # This time the program ends first.
    start_recording -o last +threads "$PID"
    order items=7
    driven_end
    await_recording
    assert_recorded last 7 summary
    assert_equal main "$(jq -r '.rows[] | select(.type == "Item").thread' last.json)"
}

a_jvm_that_dies_while_it_is_recorded() {
    driven_profile file=
    start_recording "$PID"
    order items=9
    prlimit --pid "$PID" --core=0
    kill -ABRT "$PID"
    await_recording
    assert_recorded profile 9 summary
}

a_profiled_jvm_is_not_disturbed() {
    driven_profile file=own.txt:data=own.json:threshold=0:time=0:stacks=16k:timeline=1ms:histogram=4
    order mix
    order items=1000000
    "$JTALLY" dump "$PID" --json -o old.json
    start_recording "$PID"
    assert_contains messages 'is profiled already'
    order items=50000
    interrupt_recording
    "$JTALLY" dump "$PID" --json -o new.json
    assert_status 0 "$JTALLY" record "$PID" --duration 10ms -o idle
    driven_end
    assert_recorded profile 50000 summary
    assert_equal 0 "$(items_in idle.json)"
    assert_equal 1050000 "$(SECTION=LAST objects_of own.txt type Item)"

    "$JTALLY" subtract old.json new.json -o window.json
    assert_equal 50000 "$(items_in window.json)"
    assert_equal '' "$(jq '.rows[] | select(.type == "Slot[]")' window.json)" "rows from before the window"
    assert_timeline_adds_up window.json
    assert_equal "$(jq -n '[inputs | .stacks | map(.samples) | add] | .[1] - .[0]' old.json new.json)" \
        "$(jq '.stacks | map(.samples) | add' window.json)" samples
    assert_status 0 "$JTALLY" check window.json --location Driven.makeMix --max-bytes 0
    assert_lacks stderr .
    "$JTALLY" findings window.json
    "$JTALLY" diff profile.json window.json
    "$JTALLY" merge idle.json window.json -o sum.json

    refused 'give the earlier one first' "$JTALLY" subtract new.json old.json -o bad.json
    refused 'different starts' "$JTALLY" subtract old.json window.json -o bad.json
    refused 'a text report' "$JTALLY" subtract old.json own.txt -o bad.json
    refused 'a merged profile' "$JTALLY" subtract old.json sum.json -o bad.json
    jq '.run.pid += 1' new.json >other.json
    refused 'different processes' "$JTALLY" subtract old.json other.json -o bad.json
    test ! -e bad.json
}

# A pseudo-terminal sends the signal to the whole group, as a keyboard does.
a_terminal_gets_a_bar_and_ctrl_c_gives_a_whole_result() {
    local keys command
    mkfifo keys
    printf -v command '%q ' env --default-signal=INT "$JTALLY" record --duration 1h -- "$JAVA" "${DRIVEN[@]}" items=60 serve
    SHELL=$BASH script --quiet --flush --return --command "exec $command" /dev/null <keys >screen &
    exec {keys}>keys
    wait_until grep -q 'done 0' screen
    printf '\3' >&"$keys"
    wait $!
    tr '\r' '\n' <screen >lines
    assert_contains lines 'Recording \[ +\] [0-9]+ s of .*Ctrl-C'
    assert_recorded profile 60 lines
}

bad_usage_is_refused() {
    refused 'needs a process id, or a command after --' "$JTALLY" record java -jar app.jar
    refused 'needs a command after --' "$JTALLY" record --
    refused 'needs a unit, such as 30s' "$JTALLY" record --duration 30 -- touch ran
    refused "takes a time .* not 'soon'" "$JTALLY" record --delay soon -- touch ran
    refused 'takes no data=' "$JTALLY" record data=p.json -- touch ran
    refused 'cannot write missing/p.json' "$JTALLY" record -o missing/p -- touch ran
    refused 'cannot run ./missing' "$JTALLY" record -- ./missing
    refused 'no JVM ran' "$JTALLY" record -- true
    refused 'is not a JVM' "$JTALLY" record $$
    assert_equal 'stderr stdout' "$(echo *)"
}

for jdk in $(jdks); do
    [[ -n ${EVERYWHERE:-} || $jdk =~ ^(8|$DEFAULT_JDK)$ ]] || continue
    run_test a_command_is_recorded_whole "$jdk"
    run_test a_running_jvm_is_attached_and_stopped "$jdk"
done
run_test every_jvm_of_a_script_is_added_up
run_test a_window_of_a_command_leaves_it_running
run_test a_jvm_that_dies_while_it_is_recorded
run_test a_profiled_jvm_is_not_disturbed
run_test a_terminal_gets_a_bar_and_ctrl_c_gives_a_whole_result
run_test bad_usage_is_refused
