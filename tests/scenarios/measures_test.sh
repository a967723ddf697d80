#!/usr/bin/env bash
# No code knows the sample's table "locks", so whatever works here works from its declaration alone.
source "$(dirname "$0")/../lib.sh"

QUICK='.'

SAMPLE=$FIXTURES/profiles/v1-tables.json

edited() {
    jq "$1" "$SAMPLE"
}

# refused PATTERN ARGUMENT...
refused() {
    assert_status 2 "$JTALLY" "${@:2}"
    assert_contains stderr "$1"
    assert_lacks stdout .
}

reports_a_declared_measure() {
    "$JTALLY" report "$SAMPLE" --by Waits >report.txt
    assert_contains report.txt '^Time spent waiting: 1,000 ms, estimated .* 50 ms'
    assert_contains report.txt '^Lost samples: 3$'
    assert_contains report.txt '^ +600 ms +60.0% +30 ms +2  shop.Cart.add:18$'
    # The method is twice on its stack, and counts once.
    assert_contains report.txt '^ +0 ms +0.0% +0 ms +600 ms +60.0%  shop.Cart.add$'
    assert_contains report.txt '^ +400 ms .*  main$'
    assert_same report.txt <(jq -S . "$SAMPLE" | "$JTALLY" report - --by locks.waits)
    assert_contains <("$JTALLY" report "$SAMPLE" --by waiters) '^Threads waiting: 2, exact'
    assert_contains <("$JTALLY" report "$SAMPLE" --by waits --thread main) '^Time spent waiting: 400 ms'
    assert_contains <("$JTALLY" report "$SAMPLE" --by calls) ' 1,024 +3,072 +40,000  shop.Web.show$'
    assert_lacks <("$JTALLY" report "$SAMPLE") 'Vector'
    refused "no measure 'wiats'. It holds objects, bytes, waits, waiters" report "$SAMPLE" --by wiats
    refused 'have no types' report "$SAMPLE" --by waits --type Item
}

exports_a_declared_measure() {
    "$JTALLY" report "$SAMPLE" --by waits --format collapsed >stacks
    assert_equal "[thread main];shop.Web.show;shop.Invoice.render 400000000
[thread worker];shop.Web.show;shop.Cart.add;shop.Cart.add;java.util.Vector.add 600000000" "$(<stacks)"
    "$JTALLY" report "$SAMPLE" --by waits --format pprof | gzip -dc >profile.pb
    grep -aq 'delay.*nanoseconds' <(tr -d '\n' <profile.pb) || fail "no such sample type"
    assert_lacks profile.pb 'alloc_space'
    od -An -v -tx1 profile.pb | tr -d '\n' >bytes
    # A sample's one value is 600,000,000 ns, and a label follows it.
    assert_contains bytes ' 08 .. 10 80 8c 8d 9e 02 1a'
    # The period's type is the sample's, and the period is 10 ms.
    assert_contains bytes ' 5a 04 08 01 10 02 60 80 ad e2 04'
}

compares_a_declared_measure() {
    edited '.table_rows[0].values.waits *= 2 | .table_rows[1].values.waits += 1000000' >more.json
    "$JTALLY" diff "$SAMPLE" more.json --by waits >diff.txt
    assert_contains diff.txt '^grew +\+600 ms  shop.Cart.add:18  \(600 ms -> 1,200 ms\)$'
    assert_contains diff.txt '^grew +\+1 ms  shop.Invoice.render:31 .*within the margin'
    assert_status 0 "$JTALLY" check "$SAMPLE" --by waits --max 1s
    assert_status 1 "$JTALLY" check "$SAMPLE" --by waits --max 999ms
    assert_contains stdout '600 ms  shop.Cart.add:18$'
    assert_status 1 "$JTALLY" check more.json --by waits --baseline "$SAMPLE"
    assert_status 0 "$JTALLY" check more.json --by waits --baseline "$SAMPLE" --max 61%
    assert_status 0 "$JTALLY" check more.json --by waits --baseline "$SAMPLE" --location render
    refused 'needs --max or --baseline' check "$SAMPLE" --by waits
    refused 'takes a time' check "$SAMPLE" --by waits --max 1g
    refused "v1.json has no measure 'waits'" diff "$SAMPLE" "$FIXTURES/profiles/v1.json" --by waits
    edited '.rows = [] | .run.no_allocations = true' >none.json
    refused "no measure 'bytes'" check none.json --max-bytes 0
    assert_contains <("$JTALLY" report none.json) '^Time spent waiting'
}

merges_declared_measures() {
    edited '.run.pid = 7 | .tables[0].measures += [{name: "spins"}] | .table_rows[0].values.spins = 9' >other.json
    "$JTALLY" merge "$SAMPLE" other.json -o both.json
    "$JTALLY" report both.json --by waits >report.txt
    assert_contains report.txt '^Time spent waiting: 2,000 ms, .* 70.71 ms'
    assert_contains report.txt '^Lost samples: 6$'
    assert_contains report.txt '^Period: 10 ms$'
    assert_contains report.txt '^Note: Only some .* measured spins'
    assert_contains <("$JTALLY" report both.json --by spins --process '^7@') '^spins: 9,'
    assert_contains <("$JTALLY" report both.json --by calls) '2,000 .* 1,024 +3,072 +40,000  shop.Web.show$'
    assert_equal 4 "$(jq '[.table_rows[] | select(.end_us)] | length' both.json)"
    edited '.tables[0].measures[0].unit = "bytes"' >unlike.json
    refused 'another unit' merge "$SAMPLE" unlike.json -o never.json
}

names_the_keys_that_a_merge_leaves_out() {
    assert_status 0 "$JTALLY" merge "$SAMPLE" "$FIXTURES/profiles/v1-timeline.json" -o sum.json
    assert_lacks stderr 'key'
    edited '.later = [1] | .run.moon = 2 | .rows[].colour = 3' >later.json
    assert_status 0 "$JTALLY" merge later.json -o sum.json
    assert_contains stderr '"later" is left out'
    assert_contains stderr '"moon" in "run"'
    assert_equal 1 "$(grep -c '"colour" in "rows"' stderr)"
    assert_contains sum.json 'later.* is left out'
}

refuses_damaged_tables() {
    bad() {
        edited "$2" | refused "$1" report -
    }
    bad 'names no table' '.table_rows[0].table = "other"'
    bad 'does not declare' '.table_rows[0].values.other = 1'
    bad 'needs a whole number' '.table_rows[0].margins.waits = -1'
    bad 'two measures of one name' '.tables[0].measures[1].name = "waits"'
    bad 'another table' '.tables[1].name = "locks"'
    bad 'does not know' '.tables[0].measures[0].unit = "furlongs"'
    bad 'limit of 32' '.tables[0].measures += [range(31) | {name: tostring}]'
    bad 'needs pairs' '.table_rows[4].distribution = [[1]]'
    bad '"start_us" .* too large' '.table_rows[2].end_us = 1'
    bad '"frames" in "table_rows"' '.table_rows[0].frames = [99]'
}

run_test reports_a_declared_measure
run_test exports_a_declared_measure
run_test compares_a_declared_measure
run_test merges_declared_measures
run_test names_the_keys_that_a_merge_leaves_out
run_test refuses_damaged_tables
