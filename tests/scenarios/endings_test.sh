#!/usr/bin/env bash
# Every way out of a JVM leaves the last report, or else a report that says that the end is missing.
# EVERYWHERE=1 runs each test on every JDK, and the tests of memory with every collector.
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/driven.sh"

ENDINGS=(-Xmx32m -XX:TieredStopAtLevel=1 -cp "$(fixture_classes endings)")
ulimit -c 0

items_in() {
    jq '[.rows[] | select(.type == "Endings$Item").objects] | add // 0' "$1"
}

has_reason() {
    [[ $(jq -r .run.reason p.json) == "$1" ]]
}

# assert_profile REASON_PATTERN: both files hold all the items.
assert_profile() {
    [[ $(jq -r .run.reason p.json) =~ ^($1)$ ]] || fail "written for $(jq .run.reason p.json), not for $1"
    assert_equal 1000 "$(items_in p.json)" "items in the profile"
    assert_equal 1000 "$(objects_of aprof.txt type "Endings\$Item")" "items in the report"
    assert_equal '' "$(find . -name '.jtally*')" "temporary files"
}

# end_with JDK STATUS JAVA_ARGUMENT...
end_with() {
    assert_status "$2" timeout 120 "$(java_of "$1")" "-agentpath:$AGENT=data=p.json:threshold=0" "${ENDINGS[@]}" "${@:3}"
}

# start_waiting JDK JAVA_ARGUMENT...: sets PID.
start_waiting() {
    "$(java_of "$1")" "${ENDINGS[@]}" "${@:2}" wait >waiting.out &
    PID=$!
    wait_until grep -q waiting waiting.out
}

# running_out_of_memory JDK COLLECTOR
running_out_of_memory() {
    local ending
    end_with "$1" 1 "$2" Endings fill
    assert_profile 'exit|abrupt-exit'
    for ending in fill huge; do
        end_with "$1" 3 "$2" -XX:+ExitOnOutOfMemoryError Endings $ending
        assert_profile abrupt-exit
    done
    end_with "$1" 137 "$2" '-XX:OnOutOfMemoryError=kill -9 %p' Endings huge
    assert_profile low-memory
}

crashing() {
    build_library "$1" endings/endings.c libendings.so
    end_with "$1" 134 -XX:+CrashOnOutOfMemoryError Endings huge
    assert_profile signal
    end_with "$1" 134 Endings crash
    assert_profile signal
    end_with "$1" 134 Endings abort
    assert_profile signal
}

exiting_without_shutdown() {
    build_library "$1" endings/endings.c libendings.so
    end_with "$1" 5 Endings exit
    assert_profile abrupt-exit
    end_with "$1" 9 Endings fork halt
    assert_profile exit
    assert_status 0 "$JTALLY" check p.json --max-bytes 1g
    assert_lacks stderr .
}

a_signal_that_the_jvm_does_not_handle() {
    local status=0
    start_waiting "$1" -Xrs "-agentpath:$AGENT=data=p.json:threshold=0" Endings
    kill -TERM "$PID"
    wait "$PID" || status=$?
    assert_equal 143 "$status"
    assert_profile signal
}

an_attached_jvm_that_runs_out_of_memory() {
    local status=0
    DRIVEN=(-XX:+ExitOnOutOfMemoryError "${ENDINGS[@]:0:3}" "${ENDINGS[3]}:${DRIVEN[2]}" Driven)
    driven_start "$1"
    "$JTALLY" attach "$PID" data=p.json threshold=0
    # shellcheck disable=SC2154
    echo main=Endings=huge >&"$driven_input"
    wait "$PID" || status=$?
    assert_equal 3 "$status"
    assert_profile abrupt-exit
}

no_descriptors_are_left() {
    ulimit -n 100
    end_with "$1" 0 Endings descriptors
    assert_contains stderr 'Too many open files'
    assert_profile exit
}

# The JVM needs a new thread even to obey SIGTERM, so it lives on until it is killed.
no_thread_can_start() {
    if ((EUID == 0)); then # whom the limit does not bind
        chmod a+rx "$SCRATCH"
        chmod a+rwx .
        cp "$AGENT" "${DRIVEN[2]}"/*.class .
        AGENT=$PWD/libjtally.so DRIVEN[2]=.
        LAUNCHER=(setpriv --reuid=65534 --regid=65534 --clear-groups)
        "${LAUNCHER[@]}" "$(java_of "$1")" -version || skip "other users cannot run JDK $1"
    fi
    driven_start "$1" "-agentpath:$AGENT=threshold=0:time=0"
    order items=8
    "${LAUNCHER[@]}" prlimit --pid "$PID" --nproc=0
    kill "$PID"
    wait_until has_items aprof.txt 8
    assert_contains aprof.txt '^Written when the JVM was running out of memory'
    order items=1
    kill -ABRT "$PID"
    wait "$PID" || true
    has_items aprof.txt 9
}

# killed_when_low_on_memory JDK TROUBLE JVM_FLAG
killed_when_low_on_memory() {
    start_waiting "$1" "$3" "-agentpath:$AGENT=data=p.json:threshold=0:time=0" Endings "$2"
    wait_until grep -q '^Written when the JVM was running out of memory' aprof.txt
    kill -KILL "$PID"
    has_reason low-memory
    assert_equal 1000 "$(items_in p.json)"
    assert_status 0 "$JTALLY" check p.json --max-bytes 1g
    assert_contains stderr 'p.json was written when the JVM was running out of memory, so the end of its run is missing'
}

# a_caught_error_prints_nothing JDK TROUBLE COLLECTOR: and there is a report all the same. HotSpot warns of a thread
# that did not start, with or without an agent.
a_caught_error_prints_nothing() {
    start_waiting "$1" "$3" -XX:MaxMetaspaceSize=24m -XX:-UsePerfData "-agentpath:$AGENT=threshold=0:time=0" Endings "$2" 2>errors
    wait_until grep -q '^Written when the JVM was running out of memory' aprof.txt
    kill -KILL "$PID"
    assert_equal waiting "$(grep -v '\[warning\]\[os,thread\]' waiting.out)"
    assert_lacks errors .
}

a_missing_end_shows_in_every_command() {
    local file command
    build_library "$1" endings/endings.c libendings.so
    end_with "$1" 0 Endings
    mv p.json whole.json
    end_with "$1" 6 Endings vanish
    "$JTALLY" merge whole.json p.json -o merged.json
    for file in p.json aprof.txt merged.json; do
        refused "cannot check $file: a profile from start-up" "$JTALLY" check $file --max-bytes 1g
        refused "cannot check $file" "$JTALLY" check whole.json --baseline $file
        for command in report findings 'diff whole.json' 'merge -o sum.json'; do
            # shellcheck disable=SC2086
            assert_status 0 "$JTALLY" $command $file
            assert_contains stderr "$file was written at start-up, so the end of its run is missing"
        done
    done
    jq 'del(.run.reason)' p.json >unmarked.json
    assert_status 0 "$JTALLY" check unmarked.json --max-bytes 1g
    assert_lacks stderr .
}

lost_detail_shows() {
    echo '{"format": "jtally-profile", "version": 1, "known_locations": ["App.run"],
           "rows": [{"type": "<detail lost>", "site": "<detail lost>", "objects": 2, "bytes": 4000}]}' >lost.json
    assert_status 0 "$JTALLY" check lost.json --location App.run --max-bytes 0
    assert_contains stderr 'lost.json holds 4,000 bytes in 2 objects under <detail lost>'
}

an_earlier_run_does_not_pass_for_this_one() {
    end_with "$1" 0 Endings
    cp p.json earlier.json
    end_with "$1" 1 -Xmx1k Endings
    refused 'it is empty' "$JTALLY" check p.json --max-bytes 1g
    # A limit on file size fails a write as a full disk does.
    cp earlier.json p.json
    prlimit --fsize=500 "$(java_of "$1")" -XX:-UsePerfData "-agentpath:$AGENT=data=p.json" "${ENDINGS[@]}" Endings 2>&1 |
        cat >log
    assert_contains log 'cannot write p.json: .*; the last report is missing'
    refused 'it is empty' "$JTALLY" check p.json --max-bytes 1g
}

relative_paths_are_fixed_at_start() {
    build_library "$1" endings/endings.c libendings.so
    mkdir elsewhere
    end_with "$1" 0 Endings chdir
    assert_profile exit
    assert_equal '' "$(ls -A elsewhere)"
}

standard_output_may_be_a_file() {
    profile "$1" file=/dev/stdout:log.file=/dev/fd/1:+file.append "${ENDINGS[@]}" Endings print print >out
    assert_equal 2 "$(grep -cx "the program's own line" out)"
    assert_equal 4 "$(grep -Ecx '#{120}' out)" "rules around the headers"
    assert_equal 2 "$(grep -Ec '^[0-9T:.+-]{28}: jtally: wrote /dev/stdout$' out)" "log lines"
    grep -v -e "own line" -e ': jtally: ' out >report.txt
    { echo before && "$JTALLY" report report.txt -o /dev/stdout && echo after; } >twice
    assert_equal 'before 2 after' "$(head -n 1 twice) $(grep -Ecx '#{120}' twice) $(tail -n 1 twice)"
}

a_named_pipe_gets_the_whole_run() {
    local text data
    mkfifo text.pipe data.pipe
    assert_status 1 profile "$1" file=text.pipe "${ENDINGS[@]}" Endings
    assert_contains stderr 'text.pipe.*nothing is reading from it'
    cat text.pipe >aprof.txt &
    cat data.pipe >p.json &
    # This returns once each reader waits, and closing it does not end them while the JVM holds the pipes too.
    exec {text}>text.pipe {data}>data.pipe
    start_waiting "$1" "-agentpath:$AGENT=file=text.pipe:data=data.pipe:threshold=0" Endings {text}>&- {data}>&-
    exec {text}>&- {data}>&-
    kill "$PID"
    wait
    assert_profile exit
}

the_last_profile_of_a_stream_counts() {
    driven_profile file=:data=/dev/stdout:time=10ms
    wait_until grep -q '"reason":"periodic"' driven.out
    echo items=5 >&"$driven_input"
    exec {driven_input}>&-
    wait "$PID"
    grep -v '^done ' driven.out >stream.json
    assert_status 0 "$JTALLY" check stream.json --type '^Item$' --max-objects 5
    assert_contains stdout '^OK: 5 objects'
    assert_lacks stderr .
}

a_reader_that_stalls_does_not_keep_the_jvm_alive() {
    local reader
    mkfifo data.pipe
    exec {reader}<>data.pipe
    dd if=/dev/zero of=data.pipe oflag=nonblock bs=4k || true
    assert_status 0 profile "$1" data=data.pipe "${ENDINGS[@]}" Endings
    assert_contains stderr 'cannot write data.pipe: .*timed out; the last report is missing'
    exec {reader}>&-
}

one_file_under_two_names_is_refused() {
    local options
    mkdir folder
    ln -s folder/../out link
    for options in file=out:data=./out "file=$PWD/out:data=link" data=out:log.file=folder/../out \
        file=/dev/stdout:data=stdout; do
        assert_status 1 profile "$1" "$options" "${ENDINGS[@]}" Endings
        assert_contains stderr "options '.*' and '.*' both name"
    done
}

run_needs_no_temporary_folder() {
    mkdir temporary
    TMPDIR=$PWD/temporary "$JTALLY" run -- true
    assert_equal '' "$(ls -A temporary)"
    echo 'an earlier run' | tee aprof.txt >p.json
    TMPDIR=/missing "$JTALLY" run data=p.json threshold=0 -- "$(java_of "$1")" "${ENDINGS[@]}" Endings
    assert_profile exit
}

collectors_of() {
    echo -XX:+UseSerialGC
    if [[ -n ${EVERYWHERE:-} ]]; then
        echo -XX:+UseParallelGC -XX:+UseG1GC
        (($1 < 17)) || echo -XX:+UseZGC -XX:+UseShenandoahGC
    fi
}

for jdk in $(jdks); do
    [[ -n ${EVERYWHERE:-} || $jdk =~ ^(8|25|$DEFAULT_JDK)$ ]] || continue
    for collector in $(collectors_of "$jdk"); do run_test running_out_of_memory "$jdk" "$collector"; done
    for collector in $(collectors_of "$jdk"); do
        for trouble in survive metaspace threads; do run_test a_caught_error_prints_nothing "$jdk" $trouble "$collector"; done
    done
    [[ -n ${EVERYWHERE:-} || $jdk == "$DEFAULT_JDK" ]] || continue
    run_test killed_when_low_on_memory "$jdk" crowd -XX:+UseSerialGC
    run_test killed_when_low_on_memory "$jdk" survive -XX:-UsePerfData
    for test in crashing exiting_without_shutdown a_signal_that_the_jvm_does_not_handle no_descriptors_are_left \
        no_thread_can_start an_attached_jvm_that_runs_out_of_memory a_missing_end_shows_in_every_command \
        an_earlier_run_does_not_pass_for_this_one relative_paths_are_fixed_at_start standard_output_may_be_a_file \
        a_named_pipe_gets_the_whole_run a_reader_that_stalls_does_not_keep_the_jvm_alive \
        one_file_under_two_names_is_refused run_needs_no_temporary_folder; do
        run_test $test "$jdk"
    done
done
run_test lost_detail_shows
run_test the_last_profile_of_a_stream_counts
