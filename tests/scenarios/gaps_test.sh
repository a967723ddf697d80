#!/usr/bin/env bash
# Code that runs without probes: its bytes are estimated on its lines, and no budget passes that they could break.
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/driven.sh"
source "$ROOT/tests/lib/lines.sh"

DRIVEN[2]+=:$(fixture_classes running)
BYTES=101600000 LONGS=49600000 BOXES=24000000 MASKED=50800000 ONCE=50800000

line() {
    marked_line running/Running.java "$1"
}

# estimated METHOD [LINE [TYPE]]: in p.json, or in $PROFILE.
estimated() {
    jq --arg method "$1" --arg line "${2:-}" --arg type "${3:-}" '[.rows[] | select(.estimated)
        | select((.caller // .site) == $method and ($type == "" or .type == $type))
        | select($line == "" or ((.caller_line // .line) | tostring) == $line) | .bytes] | add // 0' "${PROFILE:-p.json}"
}

# assert_near EXPECTED PERCENT ACTUAL WHAT
assert_near() {
    assert_between $(($1 - $1 * $2 / 100)) $(($1 + $1 * $2 / 100)) "$3" "$4"
}

# attach_to_loops JDK OPTIONS [JVM_ARGUMENT...]. The JIT's removals must not depend on how fast it compiles.
attach_to_loops() {
    driven_start "$1" -XX:-TieredCompilation -Xbatch -Xmn16m -Xmx400m "${@:3}"
    order main=Running=start
    "$JTALLY" attach "$PID" "data=p.json${2:+:$2}"
    order main=Running=work
}

budget() {
    assert_status "$1" "$JTALLY" check "${PROFILE:-p.json}" "${@:2}"
}

budgets_hold_for_loops() {
    budget 1 --max-bytes 1m --location Running.consume
    budget 1 --max-objects 1000 --location Running.consume
    budget 1 --max-bytes 10m --location Running.mask
    assert_contains stdout 'Running.mask, which was running when jtally attached'
    budget 1 --max-bytes 1m --site Running.once
    budget 1 --max-bytes 100m --location "Running.once:$(line once)"
    budget 1 --max-bytes 1m --type 'short\[\]|byte\[\]'
    budget 1 --baseline p.json --location Running.consume
    budget 0 --max-bytes 400m --location Running.consume
    budget 0 --max-bytes 24 --location Running.counted
    budget 0 --max-bytes 0 --location Running.rare
    budget 0 --max-bytes 0 --location Running.idle
}

# With no option for it. The tolerances are five standard deviations.
samples_place_the_gap() {
    attach_to_loops "$1" ""
    order main=Running=end
    "$JTALLY" stop "$PID"
    assert_near $((BYTES + LONGS + BOXES)) 1 "$(estimated Running.consume)" "the thread's gap"
    assert_near $BYTES 25 "$(estimated Running.consume "$(line bytes)" 'byte[]')" bytes
    assert_near $LONGS 45 "$(estimated Running.consume "$(line longs)" 'long[]')" longs
    assert_near $BOXES 70 "$(estimated Running.consume "$(line boxes)" java.lang.Long)" boxes
    assert_near $MASKED 50 "$(estimated Running.mask "$(line masked)" 'int[]')" "beside what the JIT removed"
    assert_near $ONCE 1 "$(estimated Running.once "$(line once)" 'float[]')" "a thread that has ended"
    assert_equal true "$(jq '.totals.bytes - .totals.estimated_bytes > .run.jvm_bytes' p.json)" "the totals show no gap"
    assert_equal '' "$(jq -r '.rows[] | select(.estimated) | .caller // .site' p.json | grep -Ev 'consume|mask|once|Driven')"
    budget 1 --max-bytes 1m --location "Running.consume:$(line longs)"
    assert_equal '[]' "$(jq -c .stacks p.json)"
    budgets_hold_for_loops
    driven_end
}

loops_get_the_gap_without_samples() {
    attach_to_loops "$1" "" "${@:2}"
    order main=Running=end
    "$JTALLY" stop "$PID"
    assert_near $((BYTES + LONGS + BOXES)) 1 "$(estimated Running.consume '' '<unknown>')" "the thread's gap"
    assert_near $ONCE 1 "$(estimated Running.once "$(line once)" '<unknown>')" "a loop with one line that allocates"
    budgets_hold_for_loops
    "$JTALLY" report p.json --format summary >summary.txt
    assert_contains summary.txt 'only the likeliest'
    PROFILE=aprof.txt budget 1 --max-bytes 100m --location Running.once # a text report does not name the methods
    driven_end
}

another_agent_holds_the_sampler() {
    build_library "$1" stacks/other_sampler.c other.so
    loops_get_the_gap_without_samples "$1" "-agentpath:$PWD/other.so"
}

every_view_marks_estimates() {
    local place format
    place=Running.consume:$(line bytes)
    attach_to_loops "$1" stacks=64k:timeline=10ms:+threads:+lines
    "$JTALLY" dump "$PID" --json >first.json
    order main=Running=work
    "$JTALLY" top "$PID" --count 1 >top.txt
    "$JTALLY" stop "$PID"
    driven_end
    assert_contains top.txt "~$place"
    for format in summary text collapsed pprof jfr html; do
        "$JTALLY" report p.json --lines --format $format -o "report.$format"
    done
    assert_equal Warning: "$(sed -n '2s/ .*//p' report.summary)" "the summary's lead"
    assert_contains report.summary "$place .* estimated$"
    "$JTALLY" findings p.json >findings.txt
    assert_contains findings.txt "Dominant location.*$place"
    assert_lacks report.summary 'exactly|\(exact\)|are exact,'
    assert_contains report.text "^$place: .*; estimated$"
    assert_lacks report.text '^Running.vanish.*estimated|exact allocation profile'
    assert_contains report.collapsed "^\[estimated\];\[thread consumer\];.*$place;byte\[\] "
    assert_lacks report.collapsed '^\[estimated\].*Running.vanish'
    gzip -dc <report.pprof >pprof
    for format in pprof report.jfr report.html; do
        assert_contains $format 'could not be counted, and are estimated'
    done
    assert_equal true "$("$JTALLY" findings p.json --format json | jq '.findings[] | select(.kind == "dominant") | .estimated')"
    "$JTALLY" diff first.json p.json >diff.txt
    assert_contains diff.txt "$place .*\(estimated\)$"
    assert_lacks diff.txt 'Running.vanish.*estimated'

    "$JTALLY" report p.json --location Running.counted --format summary >chosen
    assert_contains chosen '^Allocated exactly 48 bytes'
    budget 0 --max-bytes 0 --thread masked --location Running.consume
    "$JTALLY" subtract first.json p.json -o window.json
    assert_near $((BYTES + LONGS + BOXES)) 2 "$(PROFILE=window.json estimated Running.consume)" "a window"
    "$JTALLY" merge p.json aprof.txt -o both.json
    assert_near $((2 * $(estimated Running.consume))) 1 "$(PROFILE=both.json estimated Running.consume)" "a merge"
}

# 8,191 statements of 8 bytes leave no room for a probe.
compile_huge() {
    {
        echo 'public class Huge { static Object sink; static void full() {'
        printf 'sink = new byte[1000];%.0s' {1..8191}
        echo '} static void none() { if (sink == null) sink = new Object(); }'
        echo 'public static void main(String[] words) { for (int i = 0; i < 10; i++) { full(); none(); } } }'
    } >Huge.java
    echo 'class Budget { public static void main(String[] words) { Huge.main(words); System.out.println(
        jtally.Allocations.measure(Huge::full).bytes() + " " + jtally.Allocations.measure(Huge::none).bytes()); } }' >Budget.java
    "$(java_of "$1")c" -J-XX:TieredStopAtLevel=1 -cp "$BUILD/jtally-test.jar" Huge.java Budget.java
}

a_method_too_large_to_rewrite() {
    local options
    compile_huge "$1"
    for options in '' :stacks=64k; do
        profile "$1" "data=p.json$options" -cp . Huge
        assert_near $((81910 * 1016)) 2 "$(estimated "$([[ $options ]] && echo Huge.full || echo '<unknown>')")" "$options"
        budget 1 --max-bytes 10m
        budget 1 --max-bytes 10m --location Huge.full
        assert_contains stdout 'lists as not counted'
        budget 0 --max-bytes 0 --location Huge.none
    done
}

the_test_api_sees_a_method_too_large() {
    compile_huge "$1"
    profile "$1" file= -cp "$BUILD/jtally-test.jar:." Budget >output
    assert_equal "$((8191 * 1016)) 0" "$(<output)"
}

a_run_from_the_start_is_exact() {
    profile "$1" data=p.json "${DRIVEN[@]}" main=Running=start main=Running=work
    assert_equal null "$(jq '.totals.estimated_bytes // .blind_spots' p.json)"
    budget 0 --max-bytes "$(jq .totals.bytes p.json)"
    budget 0 --baseline p.json
    "$JTALLY" report p.json --format summary >summary.txt
    assert_contains summary.txt '^Allocated exactly'
}

# It says only that it was attached, and what the JVM allocated.
a_stored_profile_with_a_gap() {
    jq '.run.attached = true | .run.jvm_bytes = 300000000' "$FIXTURES/profiles/v1.json" >p.json
    budget 1 --max-bytes 100m --location shop
    assert_contains stdout 'could add 290,000,000'
    budget 0 --max-bytes 300m
    "$JTALLY" report p.json --format summary >summary.txt
    assert_contains summary.txt '^Allocated at least'
}

for jdk in $(jdks); do
    if ((jdk == 8)); then
        run_test loops_get_the_gap_without_samples "$jdk"
    else
        run_test samples_place_the_gap "$jdk"
    fi
done
if ((DEFAULT_JDK > 8)); then
    run_test another_agent_holds_the_sampler "$DEFAULT_JDK"
    run_test every_view_marks_estimates "$DEFAULT_JDK"
    run_test a_method_too_large_to_rewrite "$DEFAULT_JDK"
fi
run_test the_test_api_sees_a_method_too_large "$DEFAULT_JDK"
run_test a_run_from_the_start_is_exact "$DEFAULT_JDK"
run_test a_stored_profile_with_a_gap
