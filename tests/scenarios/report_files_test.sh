#!/usr/bin/env bash
# When and where the agent writes, and what it does when it cannot.
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/driven.sh"

QUICK='last_sections|bad_options'

assert_whole_report() {
    assert_contains "$1" '^LAST allocation dump'
    assert_contains "$1" '^TOTAL allocation dump'
    assert_equal 2 "$(grep -c '^Top allocated data types' "$1")" "type views in $1"
}

reports_at_every_kind_of_exit() {
    local ending status=0
    for ending in 'items=0 0' 'exit=7 7' 'throw 1'; do
        rm -f aprof.txt
        assert_status "${ending#* }" profile "$1" threshold=0 "${DRIVEN[@]}" items=500 "${ending% *}"
        assert_lacks stdout .
        assert_whole_report aprof.txt
        assert_equal 500 "$(objects_of aprof.txt type Item)" "items after ${ending% *}"
    done
    driven_start "$1" "-agentpath:$AGENT=threshold=0"
    assert_whole_report aprof.txt
    assert_equal 0 "$(AT_START=1 objects_of aprof.txt type Item)" "items at start"
    order items=600
    kill "$PID"
    wait "$PID" || status=$?
    assert_equal 143 "$status"
    assert_equal 600 "$(objects_of aprof.txt type Item)" "items after SIGTERM"
    assert_lacks driven.err .
}

last_sections_add_up_to_total() {
    local report sum=0
    driven_profile 'interval=50ms,file=r####.txt,threshold=0,data=p.json'
    order items=100
    wait_until test -e r0004.txt
    order items=20
    driven_end
    for report in r*.txt; do
        sum=$((sum + $(AT_START=1 SECTION=LAST objects_of "$report" type Item)))
    done
    assert_equal 120 "$sum"
    assert_equal 120 "$(objects_of "$report" type Item)"
    assert_contains "$report" "^Allocation dump at $(date +%Y)-.* Uptime [1-9][0-9,]{2,} ms"
    assert_contains p.json 'Driven serve'
    "$JTALLY" report p.json --threshold 0 >rendered.txt
    assert_equal 120 "$(objects_of rendered.txt type Item)" "items in the profile"
}

numbers_wrap_and_append() {
    driven_profile 'time=20ms:file=a#b##.txt:filecount=3:+file.append'
    wait_until awk '/^TOTAL/ { count++ } END { exit count < 2 }' 'a#b00.txt'
    driven_end
    assert_equal 'a#b00.txt a#b01.txt a#b02.txt' "$(echo a#*)"
    assert_equal '1 4' "$(grep '^Snapshot of' 'a#b01.txt' | head -n 2 | cut -d' ' -f6 | xargs)" "reports in file 1"
    assert_equal '3 6' "$(grep '^Snapshot of' 'a#b00.txt' | head -n 2 | cut -d' ' -f6 | xargs)" "reports in file 0"
}

append_starts_afresh_in_each_run() {
    echo 'an earlier run' >aprof.txt
    drive file.append=TRUE:time=0
    assert_lacks aprof.txt 'an earlier run'
    assert_equal 2 "$(grep -c '^TOTAL' aprof.txt)"
}

an_empty_file_writes_nothing() {
    drive file= items=1
    assert_equal '' "$(ls -A)"
}

paths_take_pid_and_time() {
    local time='[0-9]{4}-[0-9]{2}-[0-9]{2}_[0-9]{2}-[0-9]{2}-[0-9]{2}'
    driven_profile 'file=r-%p-%t.txt:data=%p.json:log.file=%p.log:dump.classes.dir=classes-%p'
    driven_end
    ls >listing
    assert_equal 1 "$(grep -Ec "^r-$PID-$time\.txt$" listing)"
    assert_contains "$PID.log" "^[0-9T:.+-]{28}: jtally: wrote $PID.json$"
    test -s "$PID.json"
    test -s "classes-$PID/Driven.class"
    assert_lacks driven.err .
}

bad_options_stop_the_jvm() {
    local options message
    mkdir folder
    while read -r options message; do
        assert_status 1 profile "$1" "$options" "${DRIVEN[@]}" serve
        assert_lacks stdout .
        assert_contains stderr "$message"
        assert_equal 1 "$(wc -l <stderr)" "lines for $options"
    done <<'END'
treshold=1 unknown option 'treshold'; the nearest is 'threshold'
time=soon bad value 'soon' for option 'time'
file=missing/r.txt cannot write missing/r.txt.*No such file
file=folder cannot write folder.*Is a directory
data=missing/p.json cannot write missing/p.json
log.file=missing/log cannot write missing/log
track.file=missing.txt cannot read missing.txt
END
    assert_equal 'folder stderr stdout' "$(echo * | xargs)"
}

help_goes_to_standard_error() {
    assert_status 0 drive help serve
    assert_lacks stdout .
    assert_contains stderr 'histogram.file=FILE'
}

a_deleted_folder_is_logged_once() {
    mkdir out
    driven_profile time=20ms:file=out/r.txt:threshold=0
    mv out gone
    wait_until grep -q 'cannot write out/r.txt' driven.err
    order items=40
    sleep 0.2
    mkdir out
    wait_until has_items out/r.txt 40
    driven_end
    assert_equal 1 "$(grep -c 'cannot write' driven.err)"
    assert_equal 1 "$(grep -c 'resumed' driven.err)"
}

# A limit on file size fails a write part of the way through, as a full disk does.
a_full_disk_keeps_the_last_report() {
    driven_profile "time=20ms:threshold=0:$1"
    order items=5
    wait_until has_items aprof.txt 5
    prlimit --pid "$PID" --fsize=1000:
    wait_until grep -q 'cannot write aprof.txt' driven.err
    order items=5
    assert_equal 5 "$(objects_of aprof.txt type Item)"
    prlimit --pid "$PID" --fsize=unlimited:
    wait_until has_items aprof.txt 10
    driven_end
    assert_equal 1 "$(grep -c 'cannot write' driven.err)"
    assert_equal '' "$(find . -name '.jtally*')"
}

the_agent_given_twice_counts_once() {
    local library
    cp "$AGENT" copy.so
    for library in "$AGENT" "$PWD/copy.so"; do
        JAVA_TOOL_OPTIONS="-agentpath:$library=file=first.txt:threshold=0" assert_status 0 drive file=second.txt items=70
        assert_contains stderr 'given twice'
        assert_equal 70 "$(objects_of first.txt type Item)"
        test ! -e second.txt
        rm first.txt
    done
}

for jdk in $(jdks); do
    run_test reports_at_every_kind_of_exit "$jdk"
    run_test bad_options_stop_the_jvm "$jdk"
done
run_test last_sections_add_up_to_total
run_test numbers_wrap_and_append
run_test append_starts_afresh_in_each_run
run_test an_empty_file_writes_nothing
run_test paths_take_pid_and_time
run_test help_goes_to_standard_error
run_test a_deleted_folder_is_logged_once
run_test a_full_disk_keeps_the_last_report -file.append
run_test a_full_disk_keeps_the_last_report +file.append
run_test the_agent_given_twice_counts_once
