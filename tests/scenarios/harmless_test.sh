#!/usr/bin/env bash
# A program does and prints the same with a recording as without one.
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/driven.sh"

HARMLESS=$FIXTURES/harmless
CLASSES=$(fixture_classes harmless)

# run_program WAY JDK MAIN [OPTION...]: leaves all that the program printed, and its status, in WAY.seen.
# The program waits for a line after it has printed "ready", and again after "done".
run_program() {
    local way=$1 options=("${@:4}") recorder='' input status=0
    local java=("${LAUNCHER[@]}" "$(java_of "$2")" -Xmx128m -XX:+UseSerialGC -XX:-UsePerfData -cp "$CLASSES" "$3")
    # Without these flags, the JVM itself warns of any agent that attaches, and of any native library.
    (($2 < 21)) || java=("${java[@]:0:${#java[@]}-1}" -XX:+EnableDynamicAgentLoading "$3")
    (($2 < 24)) || java=("${java[@]:0:${#java[@]}-1}" --enable-native-access=ALL-UNNAMED "$3")
    case $way in
    agentpath) java=("${java[@]:0:${#java[@]}-1}" "$("$JTALLY" agentpath -- "${options[@]}")" "$3") ;;
    run) java=("$JTALLY" run "${options[@]}" -- "${java[@]}") ;;
    record-command) java=("$JTALLY" record "${options[@]}" -- "${java[@]}") ;;
    esac
    rm -f input profile.json profile.coz recorder.log
    mkfifo input
    : >out
    "${java[@]}" <input >out 2>err &
    PID=$!
    exec {input}>input
    wait_until grep -q ^ready out
    case $way in
    attach) "$JTALLY" attach "$PID" "${options[@]}" >/dev/null ;;
    record-pid | causal)
        "$JTALLY" "${way%-pid}" "${options[@]}" "$PID" >recorder.log 2>&1 {input}>&- &
        recorder=$!
        wait_until grep -qsE 'Recording|^startup' recorder.log profile.coz
        ;;
    esac
    echo >&"$input"
    wait_until has_finished_work
    [[ $way != attach ]] || "$JTALLY" stop "$PID" >/dev/null
    [[ -z $recorder ]] || { kill "$recorder" && { wait "$recorder" || [[ $way == causal ]]; }; }
    exec {input}>&-
    wait "$PID" || status=$?
    # The commands that start a program print their own summary after its last line.
    { sed '/^done/q' out && sed -En '/^([0-9][^ ]*: jtally: |Exception|\sat |#|OpenJDK|WARNING)/p' err out && echo "status $status"; } >"$way.seen"
    [[ $way == run || $way == record-command ]] || cat out err >"$way.all"
}

has_finished_work() {
    grep -q ^done out || ! kill -0 "$PID"
}

prepare_everyday() {
    build_library "$1" harmless/everyday.c everyday.so
    run_program plain "$1" Everyday
    assert_equal 7 "$(grep -c ': 0$' plain.seen)" "kinds of call that work with no agent"
    assert_contains plain.seen '^status 3$'
}

# assert_unchanged WAY JDK MAIN [OPTION...]
assert_unchanged() {
    run_program "$@"
    assert_same plain.seen "$1.seen"
    [[ ! -e $1.all ]] || assert_same plain.all "$1.all"
}

kernel_ms() {
    "$JTALLY" report profile.json --by cpu --format collapsed | grep -E "$1.*<kernel> " |
        awk '{ sum += $NF } END { print int(sum / 1e6) }'
}

each_default_recording_changes_nothing() {
    local way
    prepare_everyday "$1"
    for way in agentpath run attach record-command record-pid; do
        assert_unchanged "$way" "$1" Everyday
        [[ $way != record-* ]] || assert_between 10 100000 "$(kernel_ms Everyday.shortReads)" "time in the kernel"
    done
}

perf_events_change_nothing() {
    local counters=page-faults
    prepare_everyday "$DEFAULT_JDK"
    assert_unchanged causal "$DEFAULT_JDK" Everyday --operation Everyday.show
    assert_unchanged record-pid "$DEFAULT_JDK" Everyday cpu=100us
    grep -q '"perf events' profile.json || skip "perf events are not allowed here"
    ((EUID != 0)) || counters+=,context-switches,cpu-migrations
    assert_unchanged record-pid "$DEFAULT_JDK" Everyday cpu=1ms "counters=$counters"
    assert_between 10 100000 "$(kernel_ms Everyday.shortReads)" "time in the kernel"
}

an_old_kernel_gets_no_signal_in_a_system_call() {
    cc -shared -fPIC "$HARMLESS/old_kernel.c" -o old_kernel.so
    LAUNCHER=(env "LD_PRELOAD=$PWD/old_kernel.so")
    prepare_everyday "$DEFAULT_JDK"
    assert_unchanged record-pid "$DEFAULT_JDK" Everyday
    assert_contains profile.json 'This kernel cannot sample a system call'
    assert_between 10 100000 "$(kernel_ms '<not sampled>')" "time in the kernel"
}

# The numbers of the system calls that standard input names, where this processor has them.
call_numbers() {
    sed 's/^/SYS_/' | cc -include sys/syscall.h -E -P - | grep -E '^[0-9]+$' | sort -un
}

only_the_listed_system_calls_are_made() {
    # shellcheck disable=SC2016
    sed -n '/^## System calls/,/^## [^S]/ { /^| /p }' "$ROOT/docs/installing.md" | grep -oP '`\K[a-z0-9_]+(?=`)' >listed
    assert_lacks listed perf_event_open
    LAUNCHER=(strace -f -c -U name -o own)
    prepare_everyday "$DEFAULT_JDK"
    cc "$HARMLESS/only_calls.c" -o only_calls
    # strace counts a call when it returns, and the JVM makes the others for any tool that attaches.
    LAUNCHER=(./only_calls "$({ grep -E '^[a-z0-9_]+$' own && cat listed && printf '%s\n' exit_group getegid chmod chown fchmodat fchownat; } | call_numbers)")
    assert_unchanged record-pid "$DEFAULT_JDK" Everyday cpu=1ms +live
    assert_contains profile.json 'per-thread timers, as perf events are not allowed'
    assert_unchanged causal "$DEFAULT_JDK" Everyday --operation Everyday.show
    assert_unchanged agentpath "$DEFAULT_JDK" Everyday cpu=10ms timeline=10ms time=100ms data=p.json.gz port=47319
    assert_status 1 "${LAUNCHER[@]}" "$(java_of "$DEFAULT_JDK")" "-agentpath:$AGENT=counters=page-faults" -version
    assert_contains stderr 'under a seccomp filter'
}

a_go_library_can_be_called() {
    command -v go >/dev/null || skip "go is not installed"
    GOCACHE=$BUILD/go-cache GOFLAGS=-buildvcs=false go build -buildmode=c-shared -o sorting.so "$HARMLESS/go/sorting.go"
    run_program plain "$DEFAULT_JDK" GoCaller
    assert_contains plain.seen '^done 0$'
    local way
    # The library loads after the agent, and before it.
    for way in record-command record-pid; do
        assert_unchanged "$way" "$DEFAULT_JDK" GoCaller cpu=1ms
        assert_contains <("$JTALLY" report profile.json --by cpu --format collapsed) 'GoCaller.misplaced;<native sorting.so> '
    done
}

perf_events() {
    find "/proc/$PID/fd" -lname '*perf_event*' | wc -l
}

has_no_perf_events() {
    (($(perf_events) == 0))
}

open_files() {
    echo "$1" >&3
    wait_until grep -q "of $1 failed" out
    assert_contains out "^0 of $1 failed"
}

descriptors_are_left_to_the_program() {
    mkfifo input
    prlimit --nofile=512 "$(java_of "$DEFAULT_JDK")" -XX:+UseSerialGC -cp "$CLASSES" Crowded <input >out &
    PID=$!
    exec 3>input
    open_files 100
    "$JTALLY" attach "$PID" -- -allocations:file=:cpu=10ms >/dev/null
    assert_equal 0 "$(perf_events)" "perf events at the default period"
    "$JTALLY" stop "$PID" >/dev/null
    "$JTALLY" attach "$PID" -- -allocations:file=:cpu=200us >/dev/null
    (($(perf_events) > 0)) || skip "perf events are not allowed here"
    assert_between 1 64 "$(perf_events)" "perf events"
    open_files 250
    wait_until has_no_perf_events
    open_files 130
    "$JTALLY" stop "$PID" >/dev/null
}

for jdk in $(jdks); do run_test each_default_recording_changes_nothing "$jdk"; done
run_test perf_events_change_nothing
run_test an_old_kernel_gets_no_signal_in_a_system_call
run_test only_the_listed_system_calls_are_made
run_test a_go_library_can_be_called
run_test descriptors_are_left_to_the_program
