#!/usr/bin/env bash
# JDK 25, dressed up as the JDKs after it, and as ones that lack a name which jtally reads.
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/lib/cpu.sh"
source "$ROOT/tests/driven.sh"

AS_26=nmethod._deopt_handler_offset=_deopt_handler_entry_offset,nmethod._deopt_mh_handler_offset=gone,ids
AS_27=MetaspaceObj._shared_metaspace_base=_aot_metaspace_base,MetaspaceObj._shared_metaspace_top=_aot_metaspace_top

mock() {
    [[ -e mock.so ]] || build_library 25 visits/newer_hotspot.c mock.so
    echo "-agentpath:$PWD/mock.so=$1"
}

# sample MOCK_OPTIONS [JVM_FLAG...]: leaves p.json.
sample() {
    timeout -k 5 180 "$(java_of 25)" "$(mock "$1")" "-agentpath:$AGENT=file=:data=p.json:cpu=500us:-allocations" \
        "${@:2}" -cp "$CPU_CLASSES" CpuPlaces 250 virtual >truth
}

# Most frames of these stacks are frozen in the heap.
virtual_threads_have_whole_stacks() {
    sample "$AS_26" "$@"
    cpu_stacks p.json >stacks
    local whole
    whole=$(cpu_sum stacks '^<virtual thread>;[^<]*lambda[^;]*(;CpuPlaces.afterYield:[0-9]+){9};CpuPlaces.computing')
    assert_between 90 100 $((100 * whole / $(cpu_sum stacks computing))) 'whole stacks'
}

a_missing_name_is_named() {
    sample "$1=gone" 2>stderr
    assert_contains truth '^truth'
    assert_contains stderr "no CPU samples.*does not describe ${1#*.}"
}

# metaspace_needed MOCK_OPTIONS: in tenths of a megabyte, from the refusal.
metaspace_needed() {
    driven_start 25 "$(mock "$1")" -XX:MaxMetaspaceSize=7m
    refused 'its metaspace has too little room' "$JTALLY" attach "$PID"
    driven_end
    sed -En 's/.*and ([0-9]+)\.([0-9]) MB more.*/\1\2/p' stderr
}

archived_classes_still_get_their_room() {
    local today
    today=$(metaspace_needed Klass.none=none)
    assert_between $((today - 2)) $((today + 2)) "$(metaspace_needed "$AS_27")" 'under the new names'
    assert_between $((today - 2)) $((today * 2)) "$(metaspace_needed MetaspaceObj._shared_metaspace_top=gone)" \
        'under no name'
}

room_that_cannot_be_measured_is_not_assumed() {
    driven_start 25 "$(mock VirtualSpace._low=gone)"
    refused 'cannot tell how full its code cache is' "$JTALLY" attach "$PID"
    driven_end
}

live_gives_no_figures_without_its_clock() {
    "$(java_of 25)" "$(mock Thread._allocated_bytes=gone)" "-agentpath:$AGENT=file=:data=p.json:+live" \
        -cp "$(fixture_classes live)" Shapes list 1000 </dev/null >out
    assert_contains p.json 'live has no figures'
}

if jdks | grep -qx 25; then
    run_test virtual_threads_have_whole_stacks -XX:+UseSerialGC
    run_test virtual_threads_have_whole_stacks -XX:+UseZGC -XX:+UseCompactObjectHeaders
    run_test a_missing_name_is_named CodeBlob._relocation_size
    run_test archived_classes_still_get_their_room
    run_test room_that_cannot_be_measured_is_not_assumed
    run_test live_gives_no_figures_without_its_clock
else
    run_test skip "these tests need JDK 25"
fi
