#!/usr/bin/env bash
# report --format jfr, as the JDK's own readers see it.
source "$(dirname "$0")/../lib.sh"

QUICK_START=(-XX:TieredStopAtLevel=1 -XX:+UseSerialGC)

# The sample's made-up table, turned into CPU time and a leak.
write_recordings() {
    "$JTALLY" report "$FIXTURES/profiles/v1.json" --format jfr -o plain.jfr
    "$JTALLY" report "$FIXTURES/profiles/v1-timeline.json" --format jfr -o timed.jfr
    sed 's/"locks"/"cpu"/; s/"waits"/"cpu"/g' "$FIXTURES/profiles/v1-tables.json" | jq '
        .tables += [{name: "survival", measures: [{name: "leaking", unit: "bytes", kind: "gauge"}]}]
        | .table_rows += [{table: "survival", type: "shop.Item[][]", site: "shop.Cart.add", line: 17,
                           values: {leaking: 70000}, distribution: [[1500000000, 3]]}]' |
        "$JTALLY" report - --format jfr -o tables.jfr
    jq '.tables = [{name: "waiting", measures: [{name: "waiting", unit: "nanoseconds", kind: "counter"}]}]
        | .table_rows = [["monitor", "shop.Cart.add"], ["lock", "sun.misc.Unsafe.park"], ["sleep", "shop.Cart.nap"],
                         ["future or condition", "java.lang.Object.wait"], ["socket", "shop.Net.read"],
                         ["socket", "shop.Net.write"], ["file", "shop.Disk.read"], ["file", "shop.Disk.write"]
                         | {table: "waiting", type: .[0], site: .[1], values: {waiting: 7}}]' \
        "$FIXTURES/profiles/v1.json" | "$JTALLY" report - --format jfr -o waits.jfr
    echo '{"format": "jtally-profile", "version": 1, "rows": []}' | "$JTALLY" report - --format jfr -o empty.jfr
}

# weight_of PATTERN [FROM_MS TO_MS]: of the allocation events that match.
weight_of() {
    grep -E -- "$1" events | awk -v from="${2:-0}" -v to="${3:-1e18}" '
        $2 == "jdk.ObjectAllocationSample" && $3 >= from && $3 < to { sum += $4 } END { printf "%.0f\n", sum }'
}

gives_events_that_add_up() {
    write_recordings
    "$(java_of "$1")" "${QUICK_START[@]}" -cp "$(fixture_classes jfr 11)" ReadRecording ./*.jfr >events
    assert_equal 10000000 "$(weight_of plain.jfr)"
    assert_contains events ' 4000000 \[B java.util.Arrays.copyOf:3537;.*;shop.Mail.send:12; worker$'
    assert_equal 100000000 "$(weight_of timed.jfr)"
    assert_equal 60000000 "$(weight_of 'timed.jfr.*large:10')"
    assert_equal 60000000 "$(weight_of 'timed.jfr.*large:10' 1700000002000 1700000002020)"
    assert_between 19900000 20100000 "$(weight_of 'timed.jfr.*small:20' 0 1700000002000)"
    assert_contains events 'GCPhasePause 1700000002019 50000000$'
    assert_contains events 'GarbageCollection 1700000002019 50000000$'
    for event in JavaMonitor{Enter,Wait} Thread{Park,Sleep} {Socket,File}{Read,Write}; do
        assert_equal 7 "$(awk -v event="jdk.$event" '$2 == event { sum += $4 } END { print sum }' events)" "$event"
    done
    assert_equal 100 "$(grep -c 'ExecutionSample .* STATE_RUNNABLE' events)"
    assert_equal 60 "$(grep -c 'ExecutionSample .*Vector.add:795;.* worker$' events)"
    assert_equal 10 "$(grep -c 'ExecutionSample 1700000000... .*Vector.add' events)"
    assert_contains events 'ActiveSetting .* period 10 ms$'
    assert_contains events 'OldObjectSample .* 70000 \[\[Lshop.Item; shop.Cart.add:17; 1500$'
}

jfr() {
    "$(jdk_home "$1")/bin/jfr" "${QUICK_START[@]/#/-J}" "${@:2}"
}

prints_with_the_jfr_command() {
    write_recordings
    jfr "$1" print tables.jfr >printed
    assert_contains printed 'objectClass = byte\[\]'
    assert_contains printed 'shop.Invoice.render\(\) line: 31'
    assert_contains printed 'About 70,000 bytes have leaked'
    jfr "$1" print --json plain.jfr >printed
    assert_equal '[10000000,false,"java/util"]' "$(jq -c '[.recording.events[].values] | [(map(.tlabSize) | add),
        any(.stackTrace.truncated), first(.[].stackTrace.frames[0].method | select(.name == "copyOf") | .type.package.name)]' printed)"
    "$JTALLY" report "$FIXTURES/profiles/v1-tables.json" --format jfr -o unknown.jfr
    jfr "$1" print --json --events jtally.Figure unknown.jfr >printed
    assert_equal 1000000000 "$(jq '[.recording.events[].values | select(.measure == "waits") | .value] | add' printed)"
}

shows_in_the_views() {
    write_recordings
    jfr "$1" view --width 200 allocation-by-site tables.jfr >shown
    assert_contains shown '^java.util.Arrays.copyOf.* 99.36%'
    jfr "$1" view --width 200 hot-methods tables.jfr >shown
    assert_contains shown '^java.util.Vector.add.* 60 +60.00%'
    jfr "$1" view --width 200 memory-leaks-by-site tables.jfr >shown
    assert_contains shown ' shop.Cart.add.* 1.50 s'
}

for jdk in $(jdks | grep -vx 8); do
    run_test gives_events_that_add_up "$jdk"
    run_test prints_with_the_jfr_command "$jdk"
    ((jdk < 21)) || run_test shows_in_the_views "$jdk"
done
