#!/usr/bin/env bash
# `jtally holders` keeps within its time and the memory that is free, whatever the shape of the heap.
source "$(dirname "$0")/../lib.sh"

status_mb() {
    awk -v name="$1:" '$1 == name { print int($2 / 1024) }' "/proc/$PID/status"
}

# start_shape JDK SHAPE SIZE. The array LAUNCHER may hold a command to start it with.
start_shape() {
    mkfifo input
    MALLOC_ARENA_MAX=1 "${LAUNCHER[@]}" "$(java_of "$1")" -Xmx400m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 \
        "-agentpath:$AGENT=+live:file=" -cp "$(fixture_classes live)" Shapes "$2" "$3" <input >out &
    PID=$!
    exec 3>input
    wait_until grep -q ready out
}

assert_unharmed() {
    echo >&3
    exec 3>&-
    wait "$PID"
    assert_equal $'ready\nalive' "$(<out)"
}

# Leaves in GROWTH_MB how far the resident memory rose.
walk() {
    local before
    echo 5 >"/proc/$PID/clear_refs"
    before=$(status_mb VmRSS)
    "$JTALLY" holders "$PID" --location Shapes.keep "$@" >holders.txt
    GROWTH_MB=$(($(status_mb VmHWM) - before))
}

# leave_free as|data MEGABYTES
leave_free() {
    local used=VmSize
    [[ $1 == as ]] || used=VmData
    prlimit --pid "$PID" "--$1=$((($(status_mb $used) + $2) << 20)):"
}

# ends_before_memory_does JDK SHAPE SIZE
ends_before_memory_does() {
    start_shape "$@"
    leave_free data 48
    walk --pause 4m
    assert_contains holders.txt '^The walk ended early for lack of memory.* 4[0-9] MB were free \(ulimit -d\)'
    assert_between 1 36 "$GROWTH_MB" 'megabytes taken'
    assert_unharmed
}

refuses_with_no_address_space() {
    start_shape "$1" list 1000
    leave_free as 70
    assert_status 2 "$JTALLY" holders "$PID" --location Shapes.keep
    assert_contains stderr 'too little memory left to walk its heap: [0-9] MB are free \(ulimit -v\)'
    leave_free as 200
    walk
    assert_lacks holders.txt 'walk ended'
    assert_contains holders.txt 'static field Shapes\.kept$'
    assert_unharmed
}

# The group is a mock, in a mount namespace of the JVM's own.
keeps_within_a_control_group() {
    unshare --mount true || skip 'this system allows no mount namespace'
    local mount_point group
    mount_point=$(findmnt -nt cgroup2 -o TARGET | head -n 1)
    [[ -n $mount_point ]] || skip 'this system has no cgroup2'
    group=$PWD/groups$(sed -n 's/^0:://p' /proc/self/cgroup)
    mkdir -p "$group"
    # shellcheck disable=SC2016
    LAUNCHER=(unshare --mount sh -c 'mount --bind groups "$0" && exec "$@"' "$mount_point")
    start_shape "$1" list 1000000
    echo "$PID" >"$group/cgroup.procs"
    echo $((1000 << 20)) >"$group/memory.max"
    echo $((960 << 20)) >"$group/memory.current"
    walk --pause 4m
    assert_contains holders.txt "lack of memory.* 40 MB were free \(its control group's limit\)"
    echo $((995 << 20)) >"$group/memory.current"
    assert_status 2 "$JTALLY" holders "$PID" --location Shapes.keep
    assert_contains stderr "5 MB are free \(its control group's limit\)"
    assert_unharmed
}

an_array_of_repeats_takes_time_but_no_memory() {
    start_shape "$1" repeats 3000000
    walk --pause 1ms
    assert_contains holders.txt '^The walk ended early at its time limit.*--pause raises it'
    walk --pause 4m
    assert_lacks holders.txt 'walk ended'
    assert_between -99 24 "$GROWTH_MB" 'megabytes taken'
    assert_status 2 "$JTALLY" holders "$PID" --location Shapes.keep --pause 5m
    assert_contains stderr 'pause takes a duration'
    assert_unharmed
}

for jdk in $(jdks); do run_test ends_before_memory_does "$jdk" array 1000000; done
run_test ends_before_memory_does "$DEFAULT_JDK" list 1000000
run_test ends_before_memory_does "$DEFAULT_JDK" mesh 3000
run_test refuses_with_no_address_space "$DEFAULT_JDK"
run_test keeps_within_a_control_group "$DEFAULT_JDK"
run_test an_array_of_repeats_takes_time_but_no_memory "$DEFAULT_JDK"
