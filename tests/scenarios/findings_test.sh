#!/usr/bin/env bash
# The timeline and `jtally findings`, on real JVMs.
# shellcheck disable=SC2016
source "$(dirname "$0")/../lib.sh"

QUICK='each_cause_fires|the_stored_formats'

CLASSES=$(fixture_classes findings)

# record JDK OPTIONS JAVA_ARGUMENT...: leaves profile.json, findings.json, and the program's output in `output`.
record() {
    profile "$1" "file=:data=profile.json:$2" -cp "$CLASSES" "${@:3}" >output
    "$JTALLY" findings profile.json --format json >findings.json
}

assert_timeline_adds_up() {
    assert_equal "$(jq -c '[.rows[] | select(.estimated | not)] | [(map(.objects) | add), (map(.bytes) | add)]' "$1")" \
        "$(jq -c '.timeline.slices | [(map(.objects) | add), (map(.bytes) | add)]' "$1")" "the timeline's totals"
}

# assert_bursts PLANTED: each planted burst is named, whole, and within the readings that surround it. A busy machine
# may delay a reading or cut a burst in two, which moves neither the bytes nor those readings.
assert_bursts() {
    local method start end bytes found origin
    origin=$(jq .timeline.origin_us findings.json)
    assert_equal "$(cut -d' ' -f1 "$1" | sort -u)" \
        "$(jq -r '.findings[] | select(.kind == "burst") | .method' findings.json | sort -u)" "the bursts"
    while read -r method start end bytes; do
        found=$(jq --arg method "$method" --argjson from $(((start - origin - 1000) * 1000)) \
            --argjson to $(((end - origin + 1000) * 1000)) --slurpfile profile profile.json '
            $profile[0].timeline.slices as $slices
            | ([$slices[] | select(.start_ns <= $from)] | last.start_ns) as $first
            | ([$slices[] | select(.end_ns >= $to)] | first.end_ns) as $last
            | [.findings[] | select(.kind == "burst" and .method == $method and .start_ns >= $first - 5e6
                and .end_ns <= $last + 5e6) | .bytes] | add' findings.json)
        assert_between $((bytes * 85 / 100)) "$bytes" "$found" "bytes in the burst of $method"
    done <"$1"
}

planted_bursts_are_named_and_placed() {
    record "$1" timeline=1ms -Xmn16m -XX:+UseSerialGC Bursts 48 450
    assert_timeline_adds_up profile.json
    assert_bursts output
    assert_equal 3 "$(jq '[.findings[] | select(.pauses | length > 0) | .method] | unique | length' findings.json)" \
        "bursts with pauses"
    assert_equal main "$(jq -r '.timeline as $t | [$t.slices[].cells[]
        | select($t.locations[.[0]].method == "Bursts.parse") | $t.threads[.[1]]] | unique[]' profile.json)" "thread"
    "$JTALLY" findings profile.json >findings.txt
    assert_contains findings.txt '^Burst, [0-9.]+ MiB: Bursts.render:[0-9]+$'
    assert_contains findings.txt '^Timeline: period 1.00 ms asked, [0-9.]+ ms achieved; [0-9.]+% of [0-9,]+ readings merged'
}

a_steady_program_has_no_burst() {
    record "$DEFAULT_JDK" "timeline=$1:time=700ms" Steady 2000
    assert_timeline_adds_up profile.json
    assert_equal "dominant Steady.withoutRest" "$(jq -r '.findings[] | select(.kind != "large") | "\(.kind) \(.method)"' findings.json)"
}

merged_processes_line_up_by_wall_clock() {
    local run
    for run in 1 2; do
        profile "$DEFAULT_JDK" "file=:data=$run.json:timeline=1ms" -cp "$CLASSES" Bursts 32 300 >>planted
    done
    profile "$DEFAULT_JDK" file=:data=plain.json -cp "$CLASSES" Steady 1
    "$JTALLY" merge 2.json 1.json -o profile.json
    assert_timeline_adds_up profile.json
    "$JTALLY" merge plain.json profile.json -o all.json
    "$JTALLY" findings all.json --format json >findings.json
    assert_bursts planted
}

each_cause_fires_and_no_near_miss_does() {
    record "$1" -threads Causes
    grep -nE '; // [a-z]+$' "$FIXTURES/findings/Causes.java" | sed -E 's|:.*// | |' | sort >expected
    jq -r '.findings[] | select(.fix) | "\(.line) \(.kind)"' findings.json | sort >found
    assert_same expected found
    assert_equal "150000 $((150000 * 24))" "$(jq -r '.findings[] | select(.kind == "boxing") | "\(.times) \(.bytes)"' findings.json)"
}

flags_work_and_bad_ones_are_refused() {
    record "$DEFAULT_JDK" timeline=1ms Steady 300
    assert_status 0 "$JTALLY" findings profile.json --window ' 100 MS' --exclude withoutRest --format JSON
    assert_equal "100000000 Steady.helping" "$(jq -r '"\(.timeline.window_ns) \(.findings[0].method)"' stdout)"
    assert_status 2 "$JTALLY" findings profile.json --exclude 'a(b|[c' -o out.txt
    assert_contains stderr '^ +\^$'
    [[ ! -e out.txt ]] || fail "a refusal left its output file"
    assert_status 2 "$JTALLY" findings profile.json --window soon
    assert_contains stderr "window needs a time above zero.*'soon'"
    assert_status 2 "$JTALLY" findings profile.json --window 0
}

each_attach_has_a_timeline_of_its_own() {
    "$(java_of "$DEFAULT_JDK")" -cp "$CLASSES" Steady 600000 >output &
    local pid=$! run
    wait_until grep -q started output
    for run in 1 2; do
        "$JTALLY" attach $pid "file=:data=$run.json:timeline=1ms"
        sleep 0.3
        "$JTALLY" stop $pid
        assert_timeline_adds_up $run.json
        jq -e '.timeline.readings > 0 and any(.timeline.locations[]; .method == "Steady.helping")' $run.json
        ! grep -qs jtally-observer /proc/$pid/task/*/comm || fail "the observer outlived jtally stop"
    done
}

ended_threads_stay_in_the_timeline() {
    profile "$DEFAULT_JDK" "file=:data=profile.json:timeline=$1" -cp "$(fixture_classes cases/many-threads)" Main
    assert_timeline_adds_up profile.json
}

the_stored_formats_stay_as_they_are() {
    "$JTALLY" findings "$FIXTURES/profiles/v1-timeline.json" --format json -o findings.json
    # Version 1 may gain kinds and members. Those of the sample keep their values.
    jq --slurpfile old "$FIXTURES/findings/findings-v1.json" '$old[0].findings as $known | ($known | map(keys) | add) as $keys
        | .findings |= map(select(.kind | IN($known[].kind)) | with_entries(select(.key | IN($keys[]))))' findings.json >kept
    assert_same <(jq . "$FIXTURES/findings/findings-v1.json") kept
}

# A collector's pauses are all that it reports through JVMTI, however much it does concurrently.
pauses_match_the_collectors_log() {
    record "$1" timeline=10ms -Xmx64m "-XX:+Use$2GC" -Xlog:gc,gc+phases:file=gc.log Bursts 100 1
    local logged
    logged=$(grep -cE 'Pause .*[0-9]ms$' gc.log)
    assert_between $((logged > 3 ? logged - 2 : 1)) "$logged" "$(jq '[.timeline.pauses[].count] | add' profile.json)"
}

for jdk in $(jdks); do
    run_test planted_bursts_are_named_and_placed "$jdk"
    run_test each_cause_fires_and_no_near_miss_does "$jdk"
done
for period in 10us 1ms 100ms; do run_test a_steady_program_has_no_burst $period; done
run_test merged_processes_line_up_by_wall_clock
run_test flags_work_and_bad_ones_are_refused
run_test the_stored_formats_stay_as_they_are
run_test each_attach_has_a_timeline_of_its_own
for period in 50us 1h; do run_test ended_threads_stay_in_the_timeline $period; done
for jdk in $(jdks 17 | tail -n 1); do
    for collector in Serial G1 Z; do run_test pauses_match_the_collectors_log "$jdk" $collector; done
done
