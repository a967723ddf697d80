#!/usr/bin/env bash
# How the agent gets into a JVM: jtally run, jtally agentpath, and HotSpot's conditions for attaching.
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/driven.sh"

QUICK='one_jvm_writes|bad_usage'

JAVA=$(java_of "$DEFAULT_JDK")
export TMPDIR=$SCRATCH

one_jvm_writes_aprof_txt() {
    JAVA_TOOL_OPTIONS=-Dmine=kept assert_status 7 "$JTALLY" run threshold=0 -callers "data=it's a \"profile\".json" -- \
        "$(java_of "$1")" -XshowSettings:properties "${DRIVEN[@]}" items=30 exit=7
    assert_contains stderr 'mine = kept'
    assert_lacks stdout .
    assert_equal 30 "$(objects_of aprof.txt type Item)"
    assert_contains aprof.txt ':-callers:'
    assert_equal "aprof.txt it's a \"profile\".json stderr stdout" "$(echo *)"
    assert_equal '' "$(find "$TMPDIR" -maxdepth 1 -name 'jtally-run-*')"
}

each_jvm_has_its_own_files() {
    local report
    mkdir module
    echo 'cd module; "$@" items=1 & "$@" items=2 & wait; "$@" items=3' >launch.sh
    "$JTALLY" run threshold=0:data=p.json -- bash launch.sh "$JAVA" "${DRIVEN[@]}"
    assert_equal '1 2 3' "$(for report in aprof.txt aprof-*.txt; do objects_of "$report" type Item; done | sort | xargs)"
    assert_equal 3 "$(find . -name p.json -o -name 'p-[0-9]*.json' | wc -l)"
    "$JTALLY" run 'file=r%p.txt' -- bash launch.sh "$JAVA" "${DRIVEN[@]}"
    assert_equal 3 "$(find . -regex './r[0-9]*.txt' | wc -l)"
}

maven_and_each_fork_have_their_own_files() {
    local report
    cp -r "$FIXTURES/maven" project
    # Maven may write to its repository, so it gets links to Debian's.
    cp -rs /usr/share/maven-repo repository
    echo '<settings/>' >settings.xml
    JAVA_HOME=$(jdk_home "$DEFAULT_JDK") MAVEN_SKIP_RC=1 MAVEN_OPTS=-XX:TieredStopAtLevel=1 \
        assert_status 1 "$JTALLY" run threshold=0 data=p.json -- \
        mvn --offline --batch-mode --settings settings.xml "-Dmaven.repo.local=$PWD/repository" --file project test
    assert_contains stdout 'Tests run: 2, Failures: 1, Errors: 0'
    assert_contains aprof.txt '^org\.apache\.maven\.'
    assert_lacks aprof.txt '^Item:'
    assert_equal '1000 200' "$(for report in aprof-*.txt; do objects_of "$report" type Item; done | sort | xargs)"
    "$JTALLY" merge p.json p-*.json -o all.json
    "$JTALLY" report all.json --type '^Item$' -o items.txt
    assert_equal 1200 "$(total_objects items.txt)"
    assert_equal 3 "$(jq '.processes | length' all.json)"
}

a_jvm_may_outlive_its_script() {
    echo '(until [[ -e go ]]; do sleep 0.05; done; "$@"; touch ended) &' >launch.sh
    "$JTALLY" run threshold=0 -- bash launch.sh "$JAVA" "${DRIVEN[@]}" items=9
    touch go
    wait_until test -e ended
    assert_equal 9 "$(objects_of aprof.txt type Item)"
}

signals_reach_the_program() {
    local status=0
    LAUNCHER=("$JTALLY" run threshold=0 --)
    driven_start "$DEFAULT_JDK"
    order items=4
    kill "$PID"
    wait "$PID" || status=$?
    assert_equal 143 "$status"
    assert_equal 4 "$(objects_of aprof.txt type Item)"
}

# HotSpot heeds neither another group nor another user's trigger. driven_end fails if it was signalled all the same.
attach_explains_what_hotspot_would_ignore() {
    ((EUID == 0)) || skip 'acting as another user needs root'
    chmod a+rx "$SCRATCH"
    chmod a+rwx .
    cp "$JTALLY" "$AGENT" "${DRIVEN[2]}"/*.class .
    DRIVEN[2]=.
    LAUNCHER=(setpriv --reuid=65534 --regid=65534 --clear-groups)
    "${LAUNCHER[@]}" "$JAVA" -version || skip "other users cannot run JDK $DEFAULT_JDK"
    driven_start "$DEFAULT_JDK"
    refused 'cannot inspect process' setpriv --reuid=65534 --regid=65533 --clear-groups ./jtally attach "$PID"
    install -o 65533 /dev/null ".attach_pid$PID"
    refused "another user's .attach_pid$PID" ./jtally attach "$PID"
    rm ".attach_pid$PID"
    JTALLY=./jtally attach_cycles 1
    driven_end
}

bad_usage_is_refused() {
    refused "the nearest is 'lines'" "$JTALLY" run +line -- touch ran
    refused 'needs a command after --' "$JTALLY" run touch ran
    refused 'needs a command after --' "$JTALLY" run time=1s --
    refused 'cannot run ./missing' "$JTALLY" run -- ./missing
    refused "bad value 'x'" "$JTALLY" agentpath port=x
    test ! -e ran
}

the_library_is_found_beside_the_command() {
    assert_equal "-agentpath:$AGENT=time=1s:+lines" "$("$JTALLY" agentpath time=1s +lines)"
    mkdir -p 'my tools'/{bin,lib/jtally}
    cp "$JTALLY" 'my tools/bin'
    ln -s 'my tools/bin/jtally' link
    refused 'cannot find libjtally.so' ./link agentpath
    cp "$AGENT" 'my tools/lib/jtally'
    assert_equal "-agentpath:$(pwd -P)/my tools/lib/jtally/libjtally.so" "$(./link agentpath)"
    ./link run -- "$JAVA" -version
    assert_contains aprof.txt '^TOTAL'
}

for jdk in $(jdks); do run_test one_jvm_writes_aprof_txt "$jdk"; done
run_test each_jvm_has_its_own_files
run_test maven_and_each_fork_have_their_own_files
run_test a_jvm_may_outlive_its_script
run_test signals_reach_the_program
run_test attach_explains_what_hotspot_would_ignore
run_test bad_usage_is_refused
run_test the_library_is_found_beside_the_command
