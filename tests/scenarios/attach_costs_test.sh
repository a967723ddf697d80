#!/usr/bin/env bash
# What an attach says that it cost, and what many of them leave in metaspace.
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/driven.sh"

BOTH='in [0-9,]+ ms, with a longest pause of about [0-9,]+ ms'

# The JVM's own log of its safepoints is the reference.
the_pause_is_the_longest_safepoint() {
    local longest all
    driven_start "$1" -XX:TieredStopAtLevel=1 -Xlog:safepoint:file=safepoints.log
    "$JTALLY" attach "$PID" data=p.json >attached
    read -r longest all < <(awk '/Total: / { sub(/.*Total: /, ""); all += $1; if ($1 > most) most = $1 }
                                 END { printf "%d %d\n", most / 1e6 + 1, all / 1e6 + 1 }' safepoints.log)
    "$JTALLY" stop "$PID"
    # Two safepoints in quick succession can count as one.
    assert_between $((longest / 2)) "$all" "$(jq .run.attach_pause_ms p.json)" 'the pause'
    assert_equal true "$(jq '.run.attach_ms > .run.attach_pause_ms' p.json)"
    assert_contains attached "^Attached $BOTH"
    assert_contains aprof.txt "^Attached $BOTH"
    "$JTALLY" report p.json -o page.html
    assert_contains page.html "$BOTH"
    "$JTALLY" merge aprof.txt -o from-text.json
    assert_equal "$(jq -c '.run | [.attach_ms, .attach_pause_ms]' p.json)" \
        "$(jq -c '.run | [.attach_ms, .attach_pause_ms]' from-text.json)"
    driven_end
}

a_jvm_without_counters_gets_both_figures() {
    driven_start "$1" -XX:TieredStopAtLevel=1 -XX:-UsePerfData
    "$JTALLY" attach "$PID" >attached
    assert_contains attached "^Attached $BOTH"
    driven_end
}

a_stored_whole_time_is_not_taken_for_a_pause() {
    local file
    jq '.run += {attached: true, attach_pause_ms: 35046}' "$FIXTURES/profiles/v1.json" >old.json
    sed '/^Arguments /a Attached with a pause of 35,046 ms. Methods already on a stack keep their old code' \
        "$FIXTURES/profiles/v1.txt" >old.txt
    jq '.run += {attach_ms: 50, attach_pause_ms: 5}' old.json >new.json
    "$JTALLY" merge old.json new.json -o merged.json
    for file in old.json old.txt merged.json; do
        "$JTALLY" report "$file" --format text >shown
        assert_contains shown '^Attached in 35,046 ms\. '
    done
}

# old_versions_are_bounded FULL_COLLECTIONS JVM_FLAG
old_versions_are_bounded() {
    driven_start 11 -XX:TieredStopAtLevel=1 -Xmn64m -XX:MetaspaceSize=1g -Xlog:gc:file=gc.log "$2"
    attach_cycles 8
    assert_lacks gc.log 'Pause Full'
    "$JTALLY" attach "$PID"
    assert_equal "$1" "$(grep -c 'Pause Full' gc.log || true)" 'full collections'
    driven_end
}

for jdk in $(jdks); do
    ((jdk < 17)) || run_test the_pause_is_the_longest_safepoint "$jdk"
    ((jdk != 11)) || run_test old_versions_are_bounded 1 -XX:-DisableExplicitGC
    ((jdk != 11)) || run_test old_versions_are_bounded 0 -XX:+DisableExplicitGC
done
run_test a_jvm_without_counters_gets_both_figures "$DEFAULT_JDK"
run_test a_stored_whole_time_is_not_taken_for_a_pause
