#!/usr/bin/env bash
# The `operation` option, on real JVMs.
source "$(dirname "$0")/../lib.sh"

QUICK='windows_and_merges'

CLASSES=$(fixture_classes operations)
PLAIN=Calls.spread,Calls.failing,Calls.recursive,Calls.overloaded,Calls.removed,Calls.Handler.apply
# Three arrays of 100,000 longs.
MOVING_BYTES=2400048

# assert_operation REPORT NAME CALLS MEAN MEDIAN 99TH MAXIMUM: from the last section of a text report.
assert_operation() {
    local figures='.*: ([0-9]+) call.*mean ([0-9]+) median ([0-9]+) 99th percentile ([0-9]+) maximum ([0-9]+).*'
    assert_equal "${*:3}" "$(grep -A1 "^Operation $2:" "$1" | tail -n 2 | tr -d , | tr '\n' ' ' |
        sed -E "s/$figures/\1 \2 \3 \4 \5/")" "$2"
}

assert_plain_operations() {
    assert_operation "$1" Calls.spread 100 1616 1600 3168 3200
    assert_operation "$1" Calls.failing 100 64 64 64 64
    assert_operation "$1" Calls.recursive 500 160 160 160 160
    assert_operation "$1" Calls.overloaded 200 96 96 96 96
    assert_operation "$1" Calls.Handler.apply 100 64 64 64 64
    assert_operation "$1" Calls.removed 1000000 48 48 48 48
    assert_contains "$1" '^Operation Calls.recursive: 500 calls \(100 outermost\) allocated 16,000 bytes$'
}

# Yielding allocates a little, and one call that took in another thread's array would be far out.
assert_moving_operations() {
    "$JTALLY" report "$1" >moving.txt
    assert_contains moving.txt "^Operation Calls.moving: $2 calls "
    local extremes bytes
    extremes=$(smallest_and_largest "$1")
    assert_equal 2 "$(wc -l <<<"$extremes")" "the extremes"
    for bytes in $extremes; do
        assert_between "$MOVING_BYTES" $((MOVING_BYTES + 500000)) "$bytes" "the bytes of a call"
    done
}

smallest_and_largest() {
    jq '.table_rows[] | select(.site == "Calls.moving").distribution | first[0], last[0]' "$1"
}

# start_calls JDK [JVM_ARGUMENT...]: sets PID. Give it work with `perform`.
start_calls() {
    mkfifo in
    "$(java_of "$1")" -Xverify:all "${@:2}" -cp "$CLASSES" Calls <in >out &
    PID=$!
    exec {INPUT}>in
    DONE=0
}

has_done() {
    (($(wc -l <out) == DONE))
}

perform() {
    echo "$1" >&"$INPUT"
    DONE=$((DONE + 1))
    wait_until has_done
}

threads_of() {
    if (($1 >= 21)); then echo virtual; else echo threads; fi
}

counts_from_the_start() {
    printf '%s\n' plain endless "$(threads_of "$1")" |
        profile "$1" "operation=$PLAIN,Calls.endless,Calls.moving:data=profile.json" -cp "$CLASSES" Calls
    assert_plain_operations aprof.txt
    assert_contains aprof.txt '^Operation Calls.endless: [0-9,]{3,} calls \(1 outermost\)'
    assert_moving_operations profile.json 200
    assert_lacks aprof.txt 'The operation '
}

# The first run leaves compiled probes that keep no running total.
counts_after_an_earlier_run() {
    start_calls "$1"
    perform small
    "$JTALLY" attach "$PID" file=
    perform plain
    "$JTALLY" stop "$PID"
    "$JTALLY" attach "$PID" "operation=$PLAIN,Calls.moving:data=profile.json"
    perform plain
    perform "$(threads_of "$1")"
    "$JTALLY" stop "$PID"
    assert_plain_operations aprof.txt
    assert_moving_operations profile.json 200
}

windows_and_merges_have_their_own_percentiles() {
    start_calls "$DEFAULT_JDK" "-agentpath:$AGENT=file=:data=end.json:operation=Calls.spread,Calls.wide"
    perform plain
    "$JTALLY" dump "$PID" --json >before.json
    perform small
    perform wide
    "$JTALLY" dump "$PID" --json >after.json
    "$JTALLY" subtract before.json after.json -o window.json
    "$JTALLY" report window.json >window.txt
    assert_operation window.txt Calls.spread 10 176 160 320 320
    # Of 5,000 different sizes, the later ones are rounded up. The mean and the maximum stay exact.
    assert_operation window.txt Calls.wide 5000 20020 20095 39679 40016
    assert_contains window.txt 'maximum 320 \(exact\)'
    assert_contains window.txt 'maximum 40,016 \(the last three may be up to 1% high\)'
    "$JTALLY" merge before.json window.json -o merged.json
    "$JTALLY" report merged.json >merged.txt
    assert_operation merged.txt Calls.spread 110 1485 1440 3168 3200
}

names_that_match_nothing_are_reported() {
    echo small | profile "$DEFAULT_JDK" 'operation=Calls.spred,Calls.toString,Calls.Plan.unwritten,No.such,Calls.wide' \
        -cp "$CLASSES" Calls
    assert_contains aprof.txt 'The operation Calls.spred matches no method. Did you mean spread\?'
    assert_contains aprof.txt 'The operation Calls.toString matches no method. If its class inherits'
    assert_contains aprof.txt 'The operation Calls.Plan.unwritten matches no method with code'
    assert_contains aprof.txt 'The operation No.such matches no method so far'
    assert_contains aprof.txt '^Operation Calls.wide: 0 calls$'
    assert_lacks aprof.txt 'The operation Calls.wide'
    local name
    for name in doGet 'Shop.*' 'Shop.<init>' 'Shop.doGet()'; do
        assert_status 2 "$JTALLY" agentpath "operation=$name"
        assert_contains stderr operation
    done
}

for jdk in $(jdks); do
    [[ ${JDKS:-} || $jdk != 11 ]] || continue
    run_test counts_from_the_start "$jdk"
done
for jdk in $(if [[ ${JDKS:-} ]]; then jdks; else jdks | sed -n '1p; $p' | uniq; fi); do
    run_test counts_after_an_earlier_run "$jdk"
done
run_test windows_and_merges_have_their_own_percentiles
run_test names_that_match_nothing_are_reported
