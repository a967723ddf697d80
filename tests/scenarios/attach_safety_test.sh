#!/usr/bin/env bash
# jtally refuses a JVM that it would harm, and leaves it running. EVERY_JDK=1 runs each test on every JDK.
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/driven.sh"

DRIVEN[2]+=:$(fixture_classes visits)
DRIVEN=(-XX:TieredStopAtLevel=1 "${DRIVEN[@]}")
FIGURES='[0-9.]+ (MB )?of [0-9.]+ (MB )?are in use'

# refused_unharmed PATTERN
refused_unharmed() {
    refused "cannot profile this JVM: $1" "$JTALLY" attach "$PID"
    order mix
    driven_end
}

# start_with_trouble JDK TROUBLE [JVM_ARGUMENT...]
start_with_trouble() {
    build_library "$1" visits/troubling_agent.c troubling.so
    driven_start "$1" "-agentpath:$PWD/troubling.so=$2" "${@:3}"
}

little_metaspace_is_refused() {
    # Older JDKs do not start with less than 10 MB.
    driven_start "$1" "-XX:MaxMetaspaceSize=$(($1 < 17 ? 10 : 7))m" -XX:+ExitOnOutOfMemoryError
    refused_unharmed "its metaspace has too little room: $FIGURES \(-XX:MaxMetaspaceSize\)"
}

enough_metaspace_is_enough() {
    driven_start "$1" -XX:MaxMetaspaceSize=40m -XX:+ExitOnOutOfMemoryError
    attach_cycles 1
    driven_end
}

a_full_heap_is_refused_until_it_is_garbage() {
    driven_start "$1" -Xmx16m
    order main=Fill=heap
    refused "its heap has too little room: $FIGURES" "$JTALLY" attach "$PID"
    order main=Fill=release
    attach_cycles 1
    driven_end
}

a_small_code_cache_is_refused() {
    driven_start "$1" -XX:ReservedCodeCacheSize=2560k
    refused_unharmed "its code cache has too little room: $FIGURES"
}

few_descriptors_are_refused() {
    LAUNCHER=(prlimit --nofile=64:64)
    driven_start "$DEFAULT_JDK"
    order main=Fill=descriptors=50
    refused_unharmed "it has too few file descriptors left: $FIGURES"
}

little_address_space_is_refused() {
    driven_start "$DEFAULT_JDK"
    prlimit --pid "$PID" --as=$((($(awk '$1 == "VmSize:" { print $2 }' "/proc/$PID/status") + 100000) * 1024))
    refused_unharmed "it has too little address space left: $FIGURES"
}

# attach_in_group FILE=FIGURE...: attaches from a mount namespace in which the files of the control group say so.
attach_in_group() {
    local setting path
    rm -rf group
    while IFS=: read -r _ _ path; do
        mkdir -p "group$path"
        for setting in "cgroup.procs=$PID" "$@"; do echo "${setting#*=}" >"group$path/${setting%=*}"; done
    done <"/proc/$PID/cgroup"
    # shellcheck disable=SC2016
    unshare --mount sh -c 'for point in $(findmnt -lnt cgroup,cgroup2 -o TARGET); do mount --bind group "$point"; done
        exec "$@"' - "$JTALLY" attach "$PID"
}

the_limits_of_a_control_group_count() {
    unshare --mount true || skip 'a mount namespace needs root'
    driven_start "$DEFAULT_JDK"
    local nearly_full=(memory.{max,limit_in_bytes}"=$((512 << 20))" memory.{current,usage_in_bytes}"=$((505 << 20))")
    refused 'too few threads left: 98 of 100' attach_in_group pids.max=100 pids.current=98
    refused 'too little memory left: 505 MB of 512 MB' attach_in_group "${nearly_full[@]}"
    attach_in_group "${nearly_full[@]}" cgroup.procs=1 # a sidecar's own group
    "$JTALLY" stop "$PID"
    attach_in_group "${nearly_full[@]}" pids.max=max pids.current=98 \
        "memory.stat=inactive_file $((200 << 20))"$'\n'"total_inactive_file $((200 << 20))"
    driven_end
}

running_out_of_memory_ends_the_attempt() {
    start_with_trouble "$1" memory -XX:MaxMetaspaceSize=500m
    refused_unharmed 'it ran out of memory. jtally stopped at once'
    assert_equal 2 "$(grep -c ^retransformation driven.err)"
}

stop_does_not_wait_for_a_thread_in_the_hook() {
    start_with_trouble "$1" suspend
    "$JTALLY" attach "$PID"
    order main=Background=mix
    wait_until test -e waiting
    assert_status 0 "$JTALLY" stop "$PID"
    assert_contains stdout 'original bytecode is restored'
    touch resume
    attach_cycles 1
    driven_end
}

stop_does_not_wait_for_a_debugger() {
    start_with_trouble "$1" debug
    "$JTALLY" attach "$PID" threshold=0
    order items=4
    touch hold
    assert_status 0 "$JTALLY" stop "$PID"
    assert_contains stdout 'will finish stopping once it runs again'
    assert_equal 4 "$(objects_of aprof.txt type Item)"
    refused 'an earlier stop is still waiting' "$JTALLY" attach "$PID"
    touch resume
    wait_until "$JTALLY" attach "$PID"
    driven_end
}

a_thread_that_is_ending_at_the_attach_is_lent_no_table() {
    build_library "$1" visits/troubling_agent.c troubling.so
    # The thread lingers after jtally has heard of its end.
    driven_start "$1" "-agentpath:$AGENT" "-agentpath:$PWD/troubling.so=linger"
    "$JTALLY" stop "$PID"
    order main=Background=mix
    wait_until test -e waiting
    "$JTALLY" attach "$PID" +verbose log.file=log
    touch resume
    wait_until has_no_night_shift
    "$JTALLY" stop "$PID"
    assert_lacks log 'Took back the tables'
    driven_end
}

has_no_night_shift() {
    ! grep -qx 'night shift' "/proc/$PID"/task/*/comm
}

the_options_that_shaped_the_first_probes_last() {
    printf 'Factory\n  make\n' >tracked
    driven_profile library=FactoryTwin:track.file=tracked
    "$JTALLY" stop "$PID"
    refused "keep the probes that they got with library=FactoryTwin. Leave option 'library' out" "$JTALLY" attach "$PID" library=Driven
    refused "with \+callers" "$JTALLY" attach "$PID" -callers
    "$JTALLY" attach "$PID" threshold=0 file=again.txt app=auto
    order mix
    "$JTALLY" stop "$PID"
    assert_contains again.txt '^Arguments .*:library=FactoryTwin:'
    assert_equal 10 "$(objects_of again.txt location Driven.makeMix Twin)"
    printf 'Sheep\n  copy\n' >tracked
    refused 'track.file named other methods' "$JTALLY" attach "$PID"
    driven_end
}

a_dump_knows_the_methods_of_its_own_visit() {
    driven_start "$DEFAULT_JDK"
    order mix
    "$JTALLY" attach "$PID"
    "$JTALLY" dump "$PID" --json -o all.json
    "$JTALLY" check all.json --location '^Factory\.make$' --max-bytes 0
    "$JTALLY" stop "$PID"
    "$JTALLY" attach "$PID" exclude=Factory
    "$JTALLY" dump "$PID" --json -o some.json
    assert_status 2 "$JTALLY" check some.json --location '^Factory\.make$' --max-bytes 0
    driven_end
}

a_newer_jdk_is_noted_and_checked() {
    start_with_trouble "$1" future
    attach_cycles 1
    driven_end
    assert_contains aprof.txt 'JDK 99 is newer than JDK 25'
    # JDK 21 stands in for a JDK that lacks one of the intrinsics.
    assert_equal "${2:-}" "$(sed -n 's/ - this JDK has changed the intrinsic.*//p' aprof.txt)"
}

# Archives take classes from jars only.
pack_program() {
    (cd "${DRIVEN[3]%:*}" && zip -q "$OLDPWD/driven.jar" ./*.class)
    DRIVEN[3]=driven.jar
}

# a_jvm_that_writes_an_archive_is_refused JDK FLAG...
a_jvm_that_writes_an_archive_is_refused() {
    pack_program
    assert_status 1 "$(java_of "$1")" "-agentpath:$AGENT" "${@:2}" "${DRIVEN[@]}" items=1
    # With some of these flags, HotSpot itself takes no agent.
    cat stdout stderr >both
    assert_contains both "jtally: .* it writes .*${2%=*}|does not support native JVMTI agent"
    driven_start "$@"
    refused "it writes .*${2%=*}" "$JTALLY" attach "$PID"
    echo exit=0 >&"$driven_input"
    wait "$PID"
    [[ -s archive ]] || fail "the JVM wrote no archive"
}

# a_jvm_that_uses_an_archive_is_counted JDK WRITING_FLAG USING_FLAG
a_jvm_that_uses_an_archive_is_counted() {
    pack_program
    "$(java_of "$1")" "$2" "${DRIVEN[@]}" items=1
    driven_start "$1" "$3" "-agentpath:$AGENT=threshold=0"
    order items=6
    driven_end
    assert_equal 6 "$(objects_of aprof.txt type Item)"
    [[ -z ${EVERY_JDK:-} ]] || { driven_start "$1" "$3" && attach_cycles 1 && driven_end; }
}

a_flight_recording_goes_on_in_silence() {
    driven_start "$1" -XX:StartFlightRecording=filename=flight.jfr -Xlog:jfr+startup=off
    attach_cycles 1
    driven_end
    "$(jdk_home "$1")/bin/jfr" summary flight.jfr >events
    assert_contains events 'jdk.ActiveRecording +[1-9]'
}

newest=$(jdks | tail -n 1)
for jdk in $(jdks); do
    [[ -n ${EVERY_JDK:-} || $jdk == @(8|"$newest") ]] && run_test little_metaspace_is_refused "$jdk"
    [[ -n ${EVERY_JDK:-} || $jdk == "$DEFAULT_JDK" ]] || continue
    run_test enough_metaspace_is_enough "$jdk"
    run_test a_full_heap_is_refused_until_it_is_garbage "$jdk"
    run_test a_small_code_cache_is_refused "$jdk"
    run_test running_out_of_memory_ends_the_attempt "$jdk"
    run_test stop_does_not_wait_for_a_thread_in_the_hook "$jdk"
    ((jdk < 17)) || run_test a_jvm_that_writes_an_archive_is_refused "$jdk" -XX:ArchiveClassesAtExit=archive
done
for jdk in $(jdks 25); do
    run_test a_jvm_that_uses_an_archive_is_counted "$jdk" -XX:{ArchiveClassesAtExit,SharedArchiveFile}=archive
    run_test a_flight_recording_goes_on_in_silence "$jdk"
    [[ -n ${EVERY_JDK:-} ]] || continue
    run_test a_jvm_that_writes_an_archive_is_refused "$jdk" -XX:AOTCacheOutput=archive
    run_test a_jvm_that_uses_an_archive_is_counted "$jdk" -XX:{AOTCacheOutput,AOTCache}=archive
done
for jdk in $(jdks 21); do
    missing=java.util.DualPivotQuicksort.partition
    run_test a_newer_jdk_is_noted_and_checked "$jdk" "$( ((jdk > 21)) || echo $missing)"
done
run_test a_thread_that_is_ending_at_the_attach_is_lent_no_table "$DEFAULT_JDK"
run_test the_options_that_shaped_the_first_probes_last
run_test a_dump_knows_the_methods_of_its_own_visit
run_test few_descriptors_are_refused
run_test little_address_space_is_refused
run_test the_limits_of_a_control_group_count
run_test stop_does_not_wait_for_a_debugger "$DEFAULT_JDK"
