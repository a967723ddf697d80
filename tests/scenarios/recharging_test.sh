#!/usr/bin/env bash
# What sampled stacks add to exact rows: a place for the rows that no sample hit, and --app.
source "$(dirname "$0")/../lib.sh"

QUICK='.'

SAMPLE=$FIXTURES/profiles/v1-tables.json

collapsed() {
    "$JTALLY" report --format collapsed "$@" | sed 's/^\[thread [a-z]*\];//'
}

puts_unsampled_rows_under_their_callers_stacks() {
    collapsed "$SAMPLE" >stacks
    assert_contains stacks '^shop.Web.show;shop.Invoice.render;org.json.Writer.put;org.json.Token 4800$'
    assert_contains stacks '^org.json.Cache.refresh;org.json.Writer.put;org.json.Token 2400$'
    assert_contains stacks '^<no sampled stack>;shop.Cart.add;shop.Item 12000$'
    jq '.rows += [.rows[0] | del(.via, .caller) | .type = "Uncalled"]' "$SAMPLE" | collapsed - >uncalled
    assert_contains uncalled '^<no sampled stack>;java.util.Arrays.copyOf;Uncalled 3000000$'
    jq '.rows[1] += {line: 71, thread: "main"}' "$SAMPLE" | collapsed - --lines >moved
    assert_contains moved '^shop.Web.show:40;shop.Invoice.render:31;org.json.Writer.put:71;org.json.Token 4800$'
}

spreads_single_objects_in_proportion() {
    jq '.rows += [range(900) as $n | .rows[1] | . + {type: "T\($n)", objects: 1, bytes: 16}]' "$SAMPLE" |
        collapsed - --by objects >stacks
    assert_equal 900 "$(grep -c ';T[0-9]* 1$' stacks)"
    assert_between 590 610 "$(grep -c '^shop.Web.show.*;T[0-9]* 1$' stacks)"
}

recharges_to_the_application() {
    assert_status 0 "$JTALLY" report "$SAMPLE" --app shop --lines
    assert_contains stderr 'estimate, from --app shop: 3,007,200 '
    assert_contains stdout '^Note: Locations are an estimate'
    assert_contains stdout '^Allocated 3,019,200 bytes in 3,800 objects'
    assert_contains stdout '^shop.Invoice.render:31: 2,004,800 '
    assert_contains stdout '^shop.Cart.add:17: 12,000 '
    assert_contains stdout '^<library org.json>: 1,002,400 '
    collapsed "$SAMPLE" --app shop --location render >stacks
    assert_contains stacks '^shop.Web.show;shop.Invoice.render;org.json.Writer.put;java.*;byte.. 2000000$'
    assert_contains <("$JTALLY" report "$SAMPLE" --app shop.Web --by waits) '^ +1,000 ms .*  shop.Web.show:40$'
    jq '.table_rows = [.rows[0] | del(.objects, .bytes) + {table: "locks", values: {waiters: 7}}]' "$SAMPLE" >bare.json
    assert_contains <("$JTALLY" report bare.json --app shop --by waiters) '^ +7 .*  shop.Invoice.render:31$'
    assert_status 1 "$JTALLY" check "$SAMPLE" --app shop --location render --per show --max-bytes 2004
    assert_equal true "$("$JTALLY" diff "$SAMPLE" "$SAMPLE" --app shop --format json | jq .estimated)"
    assert_contains <("$JTALLY" findings "$SAMPLE" --app shop) 'shop.Invoice.render:31'
    jq -s '.[0] + (.[1] | {timeline})' "$SAMPLE" "$FIXTURES/profiles/v1-timeline.json" >timed.json
    assert_contains <("$JTALLY" findings timed.json --app shop) 'To see when, leave out --app'
}

refuses_what_it_cannot_recharge() {
    assert_status 2 "$JTALLY" report "$SAMPLE" --app com.typo
    assert_contains stderr 'knows no code in com.typo'
    assert_status 2 "$JTALLY" report "$FIXTURES/profiles/v1.txt" --app shop
    assert_contains stderr 'no sampled stacks'
    assert_status 2 "$JTALLY" report "$SAMPLE" --app auto
    assert_contains stderr 'names of packages'
}

run_test puts_unsampled_rows_under_their_callers_stacks
run_test spreads_single_objects_in_proportion
run_test recharges_to_the_application
run_test refuses_what_it_cannot_recharge
