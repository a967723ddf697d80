#!/usr/bin/env bash
# jtally attach, dump and stop, on JVMs that keep running.
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/driven.sh"

QUICK='attach_dump_stop|other_processes_are_not_signalled|refusals_leave'

NOBODY=(setpriv --reuid=65534 --regid=65534 --clear-groups)

attach_dump_stop() {
    driven_start "$1" -Xverify:all
    order busy
    order items=11
    PATH=/nowhere assert_status 0 "$JTALLY" attach "$PID" threshold=0 data=p.json
    assert_contains stdout "Writing $(pwd -P)/aprof.txt"
    refused 'already attached' "$JTALLY" attach "$PID" file=other.txt
    order items=300
    "$JTALLY" dump "$PID" >dump.txt
    assert_equal 300 "$(SECTION=DUMP objects_of dump.txt location Driven.makeItems Item)"
    order items=50
    assert_status 0 "$JTALLY" stop "$PID"
    assert_contains stdout 'original bytecode is restored'
    assert_contains aprof.txt 'already on a stack keep their old code'
    assert_equal 350 "$(SECTION=LAST objects_of aprof.txt type Item)"
    refused 'not attached' "$JTALLY" dump "$PID"
    refused 'not attached' "$JTALLY" stop "$PID"
    order items=7
    "$JTALLY" attach "$PID" threshold=0 file=at-exit.txt
    order items=8
    driven_end
    assert_equal 8 "$(objects_of at-exit.txt type Item)"
    assert_equal '' "$(find . -name '.attach_pid*' -o -name other.txt)"
}

an_idle_jvm_shows_nothing() {
    driven_start "$DEFAULT_JDK"
    "$JTALLY" attach "$PID" threshold=0
    "$JTALLY" dump "$PID" >/dev/null
    "$JTALLY" stop "$PID"
    assert_equal "" "$(report_rows aprof.txt)"
    driven_end
}

# `make attach-cycles` does a hundred.
cycles_under_load() {
    driven_start "$DEFAULT_JDK"
    order busy
    attach_cycles 4
    driven_end
}

# The JNI wrappers outlast a stop.
jni_counts_only_while_attached() {
    local visit
    build_library "$1" jni/natives.c libnatives.so
    DRIVEN[2]+=:$(fixture_classes jni)
    # Without the second flag, JDK 8 complains of a background job's SIGINT in the middle of the program's own lines.
    driven_start "$1" -Xcheck:jni -XX:+AllowUserSignalHandlers
    for visit in first second; do
        "$JTALLY" attach "$PID" threshold=0 file=$visit.txt
        order "main=Natives=$PWD/libnatives.so"
        "$JTALLY" stop "$PID"
        order "main=Natives=$PWD/libnatives.so"
        assert_equal 100 "$(objects_of $visit.txt location Natives.make 'long[]')"
        assert_equal 200 "$(objects_of $visit.txt location Natives.make Natives)"
        assert_equal 100 "$(objects_of $visit.txt type java.lang.ArithmeticException)"
    done
    # JDK 8's own launcher earns a warning.
    sed '0,/^done 0$/d' driven.out >since-start
    assert_lacks since-start WARNING
}

chains_stay_fused_and_count_as_unfused() {
    local c2 options plain fused probed chains='^Chains\.(plain|sized|seeded|buffer|operator|statements|withThrowing)'
    read -ra c2 <<<"$(tier_flags c2)"
    DRIVEN[2]+=:$(fixture_classes fusion)
    driven_start "$1" "${c2[@]}"
    order main=Chains
    # With any class excluded, each call of a chain gets a probe of its own.
    for options in data=fused.json data=probed.json:exclude=Absent; do
        "$JTALLY" attach "$PID" $options
        order main=Chains
        "$JTALLY" stop "$PID"
    done
    read -r plain fused probed <<<"$(grep -v ^done driven.out | xargs)"
    assert_between $((plain * 99 / 100)) $((plain * 101 / 100)) "$fused" "real bytes"
    ((probed > plain * 3 / 2)) || fail "the chains were not fused in the first place"
    charged_rows fused.json "$chains" >fused
    assert_contains fused 'Chains.plain.*StringBuilder.append.*Arrays.copyOf'
    assert_same <(charged_rows probed.json "$chains") fused
}

# Up to JDK 16, the JVM's own anonymous classes have such names too.
a_class_named_by_a_number_is_counted() {
    mkdir app
    LC_ALL=C sed 's|app/Q|app/1|g' "$(fixture_classes obfuscated)/app/Q.class" >app/1.class
    DRIVEN[2]+=:.
    driven_start "$1"
    order main=app.1
    "$JTALLY" attach "$PID" threshold=0
    order main=app.1
    driven_end
    if (($1 < 17)); then
        assert_equal 1 "$(objects_of aprof.txt location app.main app)"
    else
        assert_equal 1 "$(objects_of aprof.txt location app.1.main app.1)"
    fi
}

has_timeline_note() {
    "$JTALLY" dump "$PID" >dump.txt && grep -q '^Timeline of' dump.txt
}

# Turkish has a decimal comma, and its `I` is not the capital of `i`.
the_programs_locale_changes_nothing() {
    localedef -i tr_TR -f ISO-8859-9 "$PWD/tr_TR" || skip 'the locales package is not installed'
    LAUNCHER=(env "LOCPATH=$PWD" LC_ALL=tr_TR)
    driven_start "$DEFAULT_JDK"
    "$JTALLY" attach "$PID" FILE=r.txt TIMELINE=1.5ms threshold=0.5
    wait_until has_timeline_note
    driven_end
    assert_contains r.txt '^Arguments .*threshold=0\.5:.*timeline=1\.5ms'
    assert_contains r.txt '; [0-9]+\.[0-9]{2}% were interrupted'
}

a_jvm_started_with_the_agent_obeys_too() {
    driven_start "$DEFAULT_JDK" -XX:+DisableAttachMechanism "-agentpath:$AGENT=threshold=0"
    order items=12
    refused 'already attached, by -agentpath' "$JTALLY" attach "$PID"
    "$JTALLY" dump "$PID" --json -o now.json
    "$JTALLY" report now.json --threshold 0 >now.txt
    assert_equal 12 "$(objects_of now.txt type Item)"
    assert_status 0 "$JTALLY" stop "$PID"
    assert_contains stdout 'keep their probes'
    order items=100
    "$JTALLY" attach "$PID" threshold=0 file=again.txt
    order items=5
    driven_end
    assert_equal 12 "$(objects_of aprof.txt type Item)"
    assert_equal 5 "$(objects_of again.txt type Item)"
}

# start_half_loaded JDK: the class finishes loading once the file `load` exists, and allocates once `go` does.
start_half_loaded() {
    "$(java_of "$1")" -cp "$(fixture_classes callers/Loaders.java)" Loaders slowSuperclass >loaders.out &
    PID=$!
    wait_until grep -q ready loaders.out
}

a_half_loaded_class_is_awaited() {
    start_half_loaded "$1"
    "$JTALLY" attach "$PID" threshold=0 &
    local attach=$!
    wait_until grep -q libjtally "/proc/$PID/maps"
    sleep 0.7
    touch load
    wait $attach
    touch go
    wait "$PID"
    assert_equal 1 "$(objects_of aprof.txt type "Loaders\$Item")"
    assert_lacks aprof.txt 'classes being loaded'
}

a_class_that_stays_half_loaded_is_owned_up_to() {
    start_half_loaded "$DEFAULT_JDK"
    "$JTALLY" attach "$PID"
    assert_status 0 "$JTALLY" stop "$PID"
    assert_contains stdout 'restored, except in classes .* slow to load'
    assert_contains aprof.txt '^<classes being loaded> - '
    touch load go
    wait "$PID"
}

a_class_that_the_jvm_refuses_is_owned_up_to() {
    build_library "$DEFAULT_JDK" driven/spoiling_agent.c spoiling.so
    driven_start "$DEFAULT_JDK" "-agentpath:$PWD/spoiling.so"
    "$JTALLY" attach "$PID"
    touch spoil
    assert_status 0 "$JTALLY" stop "$PID"
    assert_contains stdout 'restored, except in classes that the JVM would not retransform'
    order items=5
    "$JTALLY" attach "$PID"
    driven_end
    assert_contains aprof.txt '^Driven - the JVM would not retransform it'
}

a_monitor_is_not_taken_for_the_jvm_that_it_watches() {
    driven_start "$DEFAULT_JDK" -XX:+DisableAttachMechanism
    "$(jdk_home "$DEFAULT_JDK")/bin/jstat" -class "$PID" 100 >jstat.out &
    local monitor=$!
    wait_until grep -q Loaded jstat.out
    "$JTALLY" attach "$monitor"
    "$JTALLY" stop "$monitor"
    assert_contains aprof.txt 'TOTAL allocation dump'
    driven_end
}

# outlast_attach JDK JVM_ARGUMENT...
outlast_attach() {
    "$(java_of "$1")" "${@:2}" -cp "$(fixture_classes callers/Mishaps.java)" Mishaps outlastsAttach >out &
    local program=$!
    wait_until grep -q ready out
    "$JTALLY" attach "$program" threshold=0:+lines
    touch go
    wait "$program"
}

old_code_is_charged_no_line_that_it_has_left() {
    outlast_attach "$1"
    assert_between 100000 100100 "$(objects_of aprof.txt type "java.util.TreeMap\$Entry")"
    grep -v 'estimated$' aprof.txt >counted.txt
    assert_lacks counted.txt 'outlastsAttach:[0-9]|Not counted'
}

the_archive_of_jdk_8_is_owned_up_to() {
    make_shared_archive 8
    outlast_attach 8 "${SHARING[@]}"
    assert_contains aprof.txt '^<JDK classes loaded after attaching> - .*sharing archive'
}

jcmd_can_attach() {
    driven_start "$DEFAULT_JDK"
    "$(jdk_home "$DEFAULT_JDK")/bin/jcmd" "$PID" JVMTI.agent_load "$AGENT" '"threshold=0:file=j.txt"'
    order items=6
    "$JTALLY" stop "$PID"
    assert_equal 6 "$(objects_of j.txt type Item)"
    driven_end
}

other_processes_are_not_signalled() {
    local command
    # A background job would ignore SIGQUIT.
    env --default-signal=QUIT sleep 600 &
    for command in attach stop top 'dump --json'; do
        # shellcheck disable=SC2086
        refused 'is not a JVM' "$JTALLY" $command $!
    done
    kill -0 $!
    for command in attach stop top dump; do
        refused 'no such process' "$JTALLY" "$command" 99999999
        refused 'not a process id' "$JTALLY" "$command" 0
    done
}

refusals_leave_the_jvm_running() {
    driven_start "$DEFAULT_JDK"
    refused 'not attached' "$JTALLY" top "$PID"
    refused "unknown option 'fiel'; the nearest is 'file'" "$JTALLY" attach "$PID" fiel=x
    refused 'cannot write .*/missing/r.txt' "$JTALLY" attach "$PID" file=missing/r.txt
    refused 'is a thread of process' "$JTALLY" attach "$(find "/proc/$PID/task" -mindepth 1 -maxdepth 1 ! -name "$PID" -printf '%f\n' -quit)"
    kill -STOP "$PID"
    wait_until grep -q '^State:.T' "/proc/$PID/status"
    refused suspended "$JTALLY" attach "$PID"
    kill -CONT "$PID"
    mkdir out
    "$JTALLY" attach "$PID" file=out/r.txt
    rm -r out
    refused 'stopped, but without a last report' "$JTALLY" stop "$PID"
    attach_cycles 1
    driven_end
}

# disabled_attach_is_refused JDK FLAG...
disabled_attach_is_refused() {
    echo +DisableAttachMechanism >flags
    driven_start "$@"
    refused 'attach is disabled' "$JTALLY" attach "$PID"
    driven_end
}

attaches_without_signals() {
    driven_start "$DEFAULT_JDK" -Xrs
    attach_cycles 1
    driven_end
}

attaches_while_the_jvm_starts() {
    local java
    java=$(java_of "$1")
    mkfifo orders
    "$java" "${DRIVEN[@]}" serve <orders >output &
    exec {orders}>orders
    wait_until grep -q libjvm "/proc/$!/maps"
    "$JTALLY" attach $! threshold=0
    echo items=3 >&"$orders"
    exec {orders}>&-
    wait $!
    assert_equal 3 "$(objects_of aprof.txt type Item)"
    assert_equal "done 0 done 1" "$(xargs <output)"
}

# Copies what another user must be able to read.
share_with_everyone() {
    ((EUID == 0)) || skip 'acting as another user needs root'
    chmod a+rx "$SCRATCH"
    chmod a+rwx .
    cp -r "$JTALLY" "$AGENT" "${DRIVEN[2]}"/*.class .
    JTALLY=$PWD/jtally
    DRIVEN[2]=.
    "${NOBODY[@]}" "$(java_of "$1")" -version || skip "other users cannot run JDK $1"
}

only_the_owner_and_root_may_ask() {
    share_with_everyone "$1"
    LAUNCHER=("${NOBODY[@]}")
    driven_start "$1"
    attach_cycles 1
    "${NOBODY[@]}" "$JTALLY" attach "$PID"
    local command stranger=(setpriv --reuid=65533 --regid=65533 --clear-groups) channel
    for command in attach stop top 'dump --json'; do
        # shellcheck disable=SC2086
        refused 'belongs to another user' "${stranger[@]}" "$JTALLY" $command "$PID"
    done
    # The agent checks for itself, whatever the client.
    channel=$(grep -o "jtally-$PID-.*" /proc/net/unix | sort -u)
    echo DUMP | "${NOBODY[@]}" socat -t 20 - "ABSTRACT-CONNECT:$channel" >owner.txt
    echo DUMP | "${stranger[@]}" socat -t 20 - "ABSTRACT-CONNECT:$channel" >stranger.txt || true
    assert_contains owner.txt 'DUMP allocation dump'
    assert_lacks stranger.txt .
    driven_end
}

for jdk in $(jdks); do
    run_test attach_dump_stop "$jdk"
    run_test jni_counts_only_while_attached "$jdk"
    run_test a_half_loaded_class_is_awaited "$jdk"
    run_test old_code_is_charged_no_line_that_it_has_left "$jdk"
    run_test disabled_attach_is_refused "$jdk" -XX:Flags=flags
done
[[ $(jdks | head -n 1) != 8 ]] || run_test the_archive_of_jdk_8_is_owned_up_to
for jdk in $(jdks 11); do run_test a_class_named_by_a_number_is_counted "$jdk"; done
for jdk in $(jdks 21); do run_test disabled_attach_is_refused "$jdk" -XX:-EnableDynamicAgentLoading; done
run_test disabled_attach_is_refused "$DEFAULT_JDK" -XX:-UsePerfData -XX:+DisableAttachMechanism
run_test an_idle_jvm_shows_nothing
run_test cycles_under_load
run_test chains_stay_fused_and_count_as_unfused "$DEFAULT_JDK"
run_test the_programs_locale_changes_nothing
run_test a_jvm_started_with_the_agent_obeys_too
run_test a_class_that_stays_half_loaded_is_owned_up_to
run_test a_class_that_the_jvm_refuses_is_owned_up_to
run_test a_monitor_is_not_taken_for_the_jvm_that_it_watches
run_test jcmd_can_attach
run_test other_processes_are_not_signalled
run_test refusals_leave_the_jvm_running
run_test attaches_without_signals
run_test attaches_while_the_jvm_starts "$(jdks | head -n 1)"
run_test only_the_owner_and_root_may_ask "$(jdks | head -n 1)"
