#!/usr/bin/env bash
# Causal runs on real JVMs, and reports of their files. How well they predict is for tests/bench/causal.sh.
# shellcheck disable=SC2016
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/lib/causal.sh"
source "$ROOT/tests/lib/browser.sh"

QUICK='an_attached_run|bad_usage|the_report_ranks|other_tools|a_damaged_file'

KNOWN=$FIXTURES/profiles/known.coz
PROGRESS=$(bottleneck_line progress)

has_round() {
    (($(grep -c '^experiment' "$1") >= 3))
}

progress_goes_on() {
    echo >&7
    (($(tail -n 2 output | sort -u | grep -c '^[0-9]') == 2))
}

has_rounds_of() {
    (($(grep -c "^experiment	selected=$1	" profile.coz) >= 15))
}

a_blocking_lines_prediction_comes_true() {
    local real gain margin computing blocking
    computing=$(bottleneck_line 'piece 1 of remote') blocking=$(bottleneck_line 'piece 2 of remote')
    bottlenecks_start "$DEFAULT_JDK" remote
    "$JTALLY" causal --operation Bottlenecks.request --scope Bottlenecks "$PID" >report.txt 7>&- &
    WAIT_SECONDS=120 wait_until has_rounds_of "$blocking"
    kill $! && wait $!
    bottlenecks_end
    real=$("$(java_of "$DEFAULT_JDK")" -cp "$(fixture_classes causal)" Bottlenecks remote truth 3 | awk '$1 == 2 { print int($2) }')
    sed -n '/^Latency/,$p' report.txt >latency.txt
    for table in report.txt latency.txt; do
        read -r gain margin < <(predicted $table "$blocking") || fail "no prediction: $(<report.txt)"
        assert_between $((real - 8 - ${margin%.*})) $((real + 8 + ${margin%.*})) "${gain%.*}" "the gain in $table"
    done
    assert_lacks <(grep -A1 " $computing$" report.txt) 'would (save|make a call) [0-9]{2}'
}

crowded_processors_give_no_figure() {
    sed 's/crowding=0.01/crowding=0.9/' "$KNOWN" >crowded.coz
    "$JTALLY" report crowded.coz >report.txt
    assert_contains report.txt 'The processors were crowded'
    assert_lacks report.txt '%'
}

cpu_time_is_sampled_beside_experiments() {
    source "$ROOT/tests/lib/cpu.sh"
    bottlenecks_start "$DEFAULT_JDK" lock
    "$JTALLY" attach "$PID" causal=both.coz "progress=$PROGRESS" scope=Bottlenecks cpu=10ms data=p.json >/dev/null 7>&-
    wait_until has_round both.coz
    "$JTALLY" stop "$PID" >/dev/null
    bottlenecks_end
    assert_contains both.coz "^experiment	selected=Bottlenecks:[0-9]+	.*selected-samples=[1-9]"
    assert_adds_up p.json
    assert_contains all.stacks Bottlenecks
    assert_equal 10000000 "$(cpu_fact p.json period)"
    assert_between 1 $(($(cpu_fact p.json threads_cpu) / 10000000)) "$(cpu_fact p.json samples)" "samples"
}

an_attached_run_ends_on_interrupt_and_leaves_the_program_going() {
    # JDK 8's checks would complain that the shell ignores SIGINT for a background job.
    local checks=(-Xverify:all)
    (($1 == 8)) || checks+=(-Xcheck:jni)
    bottlenecks_start "$1" "$2" "${checks[@]}"
    "$JTALLY" causal -c Bottlenecks -l "${PROGRESS#*:}" -s Bottlenecks -p "$PID" >report.txt 2>stderr 7>&- &
    local command=$!
    wait_until has_round profile.coz
    kill -TERM $command
    wait $command
    assert_contains report.txt '^The experiments are in profile.coz'
    assert_contains profile.coz "^experiment	selected=Bottlenecks:[0-9]+	speedup=0.50	duration=[0-9]+	selected-samples=[1-9]"
    assert_contains profile.coz "^throughput-point	name=$PROGRESS	delta=[1-9]"
    assert_contains profile.coz '^shutdown.*reason=stopped$'
    assert_lacks profile.coz 'selected=Spin'
    wait_until progress_goes_on
    assert_equal "" "$(grep -lE 'jtally-(causal|pauser)' /proc/"$PID"/task/*/comm || true)" "threads left"
    bottlenecks_end
    assert_lacks output '[^ready0-9]'
    [[ ! -e aprof.txt ]] || fail "a causal run wrote an allocation report"
}

has_more_experiments_than() {
    (($(grep -c '^experiment' run.coz) > $1))
}

a_killed_run_keeps_its_results_and_the_next_adds_to_them() {
    local experiment=causal=run.coz:operation=Bottlenecks.finish:scope=Bottlenecks
    bottlenecks_start "$1" socket "-agentpath:$AGENT=$experiment"
    wait_until has_round run.coz
    kill -KILL "$PID"
    assert_contains run.coz '^\{"type":"latency-point","name":"Bottlenecks.finish latency","arrivals":[1-9][0-9]*,"departures":[1-9]'
    local first
    first=$(grep -c '^experiment' run.coz)
    bottlenecks_start "$1" join "-agentpath:$AGENT=$experiment:+allocations:data=profile.json"
    wait_until has_more_experiments_than "$first"
    bottlenecks_end
    "$JTALLY" report run.coz >report.txt
    assert_contains report.txt "^Causal profile of $(grep -c '^experiment' run.coz) experiments"
    assert_equal true "$(jq 'any(.rows[]; .type == "java.lang.Thread" and .objects > 10)' profile.json)"
}

# says PATTERN FLAG...: the command says it, whether or not it then ends by itself.
says() {
    "$JTALLY" causal "${@:2}" -o bad.coz "$PID" >stdout 2>stderr 7>&- &
    local command=$! status=0
    wait_until grep -Eq "$1" stderr
    kill -TERM $command 2>/dev/null || true
    wait $command || status=$?
    assert_equal 2 $status
}

bad_input_gets_near_candidates() {
    bottlenecks_start "$DEFAULT_JDK" single
    says "Bottlenecks:$((${PROGRESS#*:} - 1)) has no code.*nearest lines with code are [0-9]+ and ${PROGRESS#*:}" \
        --progress "Bottlenecks:$((${PROGRESS#*:} - 1))"
    says 'Did you mean Bottlenecks\?' --progress app.Botlenecks:3
    says "not been reached.*Lines that do run: $(bottleneck_line 'piece 1 of single')" \
        --progress "$(bottleneck_line 'piece 1 of queue')" --scope Bottlenecks
    says 'No sample has found code in the scope.*Samples have found code of: .*Bottlenecks' --progress "$PROGRESS" \
        --scope com.acme
    says 'matches no method. Did you mean finish\?' --operation Bottlenecks.finnish
    bottlenecks_end
}

bad_usage_is_refused() {
    assert_status 2 "$JTALLY" causal -- true
    assert_contains stderr 'needs one way to see progress'
    assert_status 2 "$JTALLY" causal --progress Main -- true
    assert_contains stderr 'takes a class and a line'
    assert_status 2 "$JTALLY" causal --progress Main:3 -- true
    assert_contains stderr 'no JVM wrote'
}

the_report_ranks_lines_by_their_gain() {
    "$JTALLY" report "$KNOWN" >report.txt
    assert_equal $'+30.0% app.Main:10\n+10.0% pauses)\n+0.0% app.Main:20\n-10.0% app.Main:30\n? app.Main:40' \
        "$(awk '$1 ~ /^([-+].*%|\?)$/ { print $1, $NF }' report.txt)"
    assert_contains report.txt 'would save 30% of the time, for 43% more throughput'
    assert_contains report.txt 'would SLOW the program by 10%'
    assert_contains report.txt ' 70.0% +8  app.Main:20$'
    head -n 7 "$KNOWN" >short.coz
    "$JTALLY" report short.coz >short.txt
    assert_contains short.txt 'too little data to rank any line'
    assert_lacks short.txt 'app.Main'
}

other_tools_files_read_the_same() {
    "$JTALLY" report "$KNOWN" >clean.txt
    { printf '\xef\xbb\xbf' && sed 's/$/ \r\n\r/' "$KNOWN"; } >windows.COZ
    { echo '[2020-03-01 10:00:00.000] [basic_logger] [info] Starting profiler' &&
        sed 's/^experiment/[2020-03-01 10:00:00.000] [basic_logger] [info] &/; s/^throughput-point/progress-point\ttype=source/' \
            "$KNOWN"; } >jcoz.log
    jq -cR 'split("\t") | {type: .[0]} + (.[1:] | map(split("=") | {(.[0]): (.[1] | tonumber? // .)}) | add)' "$KNOWN" >profile.jsonl
    { echo && cat "$KNOWN"; } >no-extension
    for file in windows.COZ jcoz.log profile.jsonl no-extension; do
        "$JTALLY" report $file >other.txt
        assert_same clean.txt other.txt
    done
    "$JTALLY" report "$FIXTURES/profiles/latency.coz" >other.txt
    assert_contains other.txt '^Causal profile of 11 experiments'
}

a_damaged_file_gets_its_line_number() {
    local edit
    for edit in '4s/duration=/duration=x/' '4s/speedup=0/speedup=7/' '4s/experiment/experimen/' '4s/\tspeedup.*//' \
        '4s/.*/{"type":/' '4s/selected=/selected/'; do
        sed "$edit" "$KNOWN" >damaged.coz
        assert_status 2 "$JTALLY" report damaged.coz
        assert_contains stderr 'cannot read damaged.coz: line 4: '
    done
    tr '\n' '\r' <"$KNOWN" >damaged.coz
    assert_status 2 "$JTALLY" report damaged.coz
    assert_contains stderr 'line 1: it holds a carriage return'
}

# The profile gives app.Main.large 60% of the bytes, and halving the pauses gains 10%.
a_lines_garbage_is_priced_by_its_share_of_the_pauses() {
    jq '. + {tables: [{name: "cpu", measures: [{name: "cpu", unit: "nanoseconds", kind: "counter", sampled: true}]}],
        table_rows: [{table: "cpu", site: "<garbage collector>", values: {cpu: 1000000}}]}' \
        "$FIXTURES/profiles/v1-timeline.json" >profile.json
    "$JTALLY" report profile.json --causal "$KNOWN" >report.txt
    assert_contains report.txt '^ +\+12\.[01]% +[0-9.]+% +60.0%  app.Main.large:10$'
    assert_contains <("$JTALLY" report "$FIXTURES/profiles/v1.json" --causal "$KNOWN") 'no estimate for garbage: the profile'
    "$JTALLY" report profile.json --causal "$KNOWN" --format html -o page.html
    check_page chromium curvesAreDrawn curvesFollowTheSelection
    "$JTALLY" report "$KNOWN" --format html -o page.html
    check_page firefox curvesAreDrawn
}

shapes=(queue lock barrier join)
for jdk in $(jdks); do
    [[ $jdk =~ ^(8|25|$DEFAULT_JDK)$ || -n ${EVERY_JDK:-} ]] || continue
    run_test an_attached_run_ends_on_interrupt_and_leaves_the_program_going "$jdk" "${shapes[jdk / 8]}"
done
run_test a_killed_run_keeps_its_results_and_the_next_adds_to_them "$DEFAULT_JDK"
run_test bad_input_gets_near_candidates
run_test bad_usage_is_refused
run_test the_report_ranks_lines_by_their_gain
run_test other_tools_files_read_the_same
run_test a_damaged_file_gets_its_line_number
run_test a_lines_garbage_is_priced_by_its_share_of_the_pauses
run_test cpu_time_is_sampled_beside_experiments
run_test a_blocking_lines_prediction_comes_true
run_test crowded_processors_give_no_figure
