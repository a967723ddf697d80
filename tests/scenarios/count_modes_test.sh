#!/usr/bin/env bash
# count=samples, stacks=auto, and the commands on the three kinds of profile.
# shellcheck disable=SC2016
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/driven.sh"
source "$ROOT/tests/lib/recording.sh"

QUICK='samples_estimate_each_line'

PHASES=(-XX:+UseSerialGC -Xss4m -XX:-DoEscapeAnalysis -cp "$(fixture_classes modes)" Phases)
# A round of `slow` or `fast` makes a byte[1024] and its buffer, and one of `deep` an Object[1000].
declare -A TRUE_BYTES=([slow]=$((60000 * 1096)) [fast]=$((600000 * 1096)) [deep]=$((15000 * 4016)))

phases_profile() {
    profile "$1" "file=$2.txt:+lines:timeline=10ms:data=$2.json:count=$2" "${PHASES[@]}" </dev/null
}

# rows_at PROFILE MARK
rows_at() {
    jq --argjson line "$(marked_line modes/Phases.java "$2")" \
        '[.rows[] | select((.caller // .site | startswith("Phases.")) and (.caller_line // .line) == $line)]' "$1"
}

# Two and a half margins are five standard deviations.
assert_estimates_hold() {
    local mark bytes margin
    for mark in slow fast deep; do
        read -r bytes margin < <(rows_at "$1" $mark | jq -r '[(map(.bytes) | add), (map(.margin | . * .) | add | sqrt | floor)] | @tsv')
        assert_between 1 $((2 * TRUE_BYTES[$mark])) "$margin" "margin of $mark"
        assert_between $((bytes - 5 * margin / 2)) $((bytes + 5 * margin / 2)) "${TRUE_BYTES[$mark]}" "bytes of $mark"
    done
    assert_equal "$(jq .run.jvm_bytes "$1")" "$(jq .totals.bytes "$1")" "the total"
    assert_equal '[true]' "$(jq -c '[.rows[].estimated] | unique' "$1")"
}

# The interval changes many times over between the phases, so wrong weights would move bytes between their lines.
samples_estimate_each_line() {
    phases_profile "$1" samples
    assert_estimates_hold samples.json
    # The budget, and an allowance for finding each phase's rate.
    assert_between 50 $(($(jq .run.duration_ms samples.json) / 2 + 1000)) "$(jq '[.stacks[].samples] | add' samples.json)" samples
    assert_contains samples.txt '^count=samples: all allocation figures are estimates'
}

discarded_methods() {
    grep -c 'made not entrant' jit.log || true
}

# C1 alone makes no guess that the program's own work could prove wrong. count=lines shows that the log would tell.
an_attach_with_samples_changes_no_class_and_discards_no_code() {
    local before
    DRIVEN=("${PHASES[@]}")
    driven_start "$1" -XX:TieredStopAtLevel=1 -Xbatch -Xlog:redefine+class+load=info,jit+compilation=debug:file=jit.log
    before=$(discarded_methods)
    "$JTALLY" record "$PID" count=samples --duration 100ms >summary 2>messages
    assert_equal "$before" "$(discarded_methods)" "discarded methods"
    assert_lacks messages 'slower|JIT'
    start_recording "$PID" count=samples
    order again
    interrupt_recording
    assert_estimates_hold profile.json
    assert_lacks jit.log redefined
    before=$(discarded_methods)
    "$JTALLY" record "$PID" --delay 0s --duration 100ms >summary 2>messages
    assert_between $((before + 1)) 100000 "$(discarded_methods)" "discarded methods"
    assert_contains jit.log redefined
    driven_end
}

jdk_8_says_what_is_missing() {
    local mode
    for mode in samples lines; do
        phases_profile 8 $mode 2>/dev/null
        assert_contains $mode.txt 'no allocation samples, because they need JDK 11.*count=objects gives those'
        assert_status 1 "$JTALLY" check $mode.json --max-objects 100000
    done
    assert_between $((TRUE_BYTES[fast] * 9 / 10)) $((TRUE_BYTES[fast] * 11 / 10)) "$(rows_at lines.json fast | jq 'map(.bytes) | add')"
}

a_recording_keeps_each_line_exact() {
    local mark
    DRIVEN=("${PHASES[@]}")
    driven_start "$1"
    "$JTALLY" attach "$PID" count=lines:file= 2>warning >/dev/null
    if (($1 < 23)); then assert_contains warning 'discards all compiled code.*count=samples is gentler'; else assert_lacks warning .; fi
    order before
    start_recording "$PID"
    order again
    interrupt_recording
    for mark in slow fast deep; do
        assert_equal "${TRUE_BYTES[$mark]}" "$(rows_at profile.json $mark | jq 'map(.bytes) | add')" "bytes of $mark"
        assert_equal '[true]' "$(rows_at profile.json $mark | jq -c 'map(.divided) | unique')"
    done
    assert_equal 'byte[]' "$(rows_at profile.json fast | jq -r 'max_by(.bytes).type')"
    assert_contains summary '^ +657,600,000 .*Phases.fast:[0-9]+  \([0-9]+% byte\[\]\)$'
    driven_end
}

record_chooses_the_mode() {
    driven_start "$DEFAULT_JDK"
    "$JTALLY" record "$PID" --duration 100ms >summary 2>messages
    assert_equal lines "$(jq -r .run.count profile.json)"
    assert_contains messages 'Letting the JIT settle'
    "$JTALLY" record "$PID" +live --delay 0s --duration 100ms >summary 2>messages
    assert_equal null "$(jq -r .run.count profile.json)"
    assert_contains messages '\+live needs every object'
    assert_contains messages 'rewrites every class.*count=lines is gentler'
    assert_lacks messages 'Letting the JIT settle'
    echo count=samples >aprof.config
    "$JTALLY" record "$PID" --duration 100ms >summary 2>messages
    assert_equal samples "$(jq -r .run.count profile.json)"
    driven_end
}

the_compiling_after_an_attach_is_in_no_row() {
    DRIVEN=("${PHASES[@]}")
    driven_start "$DEFAULT_JDK"
    "$JTALLY" attach "$PID" count=lines:cpu=10ms:file=:data=profile.json &>/dev/null
    order again
    "$JTALLY" stop "$PID" >/dev/null
    driven_end
    "$JTALLY" report profile.json --by cpu >cpu.txt
    assert_contains cpu.txt "of compiling that jtally's attach caused are left out"
    assert_lacks cpu.txt '<JIT compiler>'
}

commands_know_the_kinds() {
    local mode format
    for mode in objects lines samples; do
        phases_profile "$DEFAULT_JDK" $mode
        for format in text summary html collapsed pprof jfr; do "$JTALLY" report $mode.json --format $format -o $mode.$format; done
        "$JTALLY" findings $mode.json >found
        assert_contains found 'Phases.fast'
        assert_status 0 "$JTALLY" check $mode.json --baseline $mode.json --location Phases.fast
    done
    assert_contains lines.txt '^Phases.fast:[0-9]+: 657,600,000 .*; exact bytes, estimated objects$'
    assert_contains lines.summary '^count=lines: '
    assert_contains samples.summary 'Phases.fast:[0-9]+ .*\+/-[0-9,]+$'

    # An exact line meets an exact budget. An estimate needs room for its error, and for what no sample showed.
    assert_status 0 "$JTALLY" check lines.json --location Phases.fast --max-bytes "${TRUE_BYTES[fast]}"
    assert_status 1 "$JTALLY" check lines.json --location Phases.fast --type 'byte[]' \
        --max-bytes "$(rows_at lines.json fast | jq 'map(select(.type == "byte[]").bytes) | add')"
    assert_status 1 "$JTALLY" check samples.json --location Phases.fast --max-bytes "$(rows_at samples.json fast | jq 'map(.bytes) | add')"
    assert_status 0 "$JTALLY" check samples.json --location Phases.fast --max-bytes 2g
    assert_status 1 "$JTALLY" check lines.json --location Phases.fast --type 'Object' --max-bytes 0
    assert_contains stdout 'what the samples may have missed'

    refused 'different kinds, count=objects and count=lines' "$JTALLY" check lines.json --baseline objects.json
    refused 'different kinds, count=samples and count=lines' "$JTALLY" check lines.txt --baseline samples.txt
    assert_status 0 "$JTALLY" diff lines.json samples.json
    assert_contains stderr 'different kinds'
    assert_status 0 "$JTALLY" merge objects.json samples.json -o sum.json
    assert_contains stderr 'different kinds'
    assert_contains sum.json 'This sum mixes figures'
}

for jdk in $(jdks); do
    if ((jdk == 8)); then
        run_test jdk_8_says_what_is_missing
        continue
    fi
    run_test an_attach_with_samples_changes_no_class_and_discards_no_code "$jdk"
    ((jdk != 17 && jdk != 25)) || run_test a_recording_keeps_each_line_exact "$jdk"
done
run_test record_chooses_the_mode
run_test the_compiling_after_an_attach_is_in_no_row
if ((DEFAULT_JDK > 8)); then
    run_test samples_estimate_each_line "$DEFAULT_JDK"
    run_test commands_know_the_kinds
fi
