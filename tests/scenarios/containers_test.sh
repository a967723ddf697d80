#!/usr/bin/env bash
# From the host, on a JVM in namespaces of its own that has never heard of jtally. Also `jtally list`, and names.
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/driven.sh"

QUICK='a_name_stands_for'

# The container's root is read-only, and holds the system, the JDK and the program. ON_TMP runs before the JVM.
# shellcheck disable=SC2016
ENTER='set -e
    root=$1 jdk=$2 classes=$3 && shift 3
    mount -t tmpfs root "$root" && cd "$root"
    mkdir -p proc tmp dev app "./$jdk"
    for folder in usr etc bin lib lib64; do
        [ ! -e /$folder ] || { mkdir -p $folder && mount --rbind /$folder $folder; }
    done
    mount --rbind "$jdk" "./$jdk" && mount --bind "$classes" app && mount --rbind /dev dev
    mount -t proc proc proc
    mount -t tmpfs -o "${TMP_OPTIONS:-rw}" tmp tmp
    eval "${ON_TMP:-}"
    mount -o remount,bind,ro "$root"
    exec chroot . "$@"'

# container_start JDK UNSHARE_FLAG...: as driven_start. PID is the JVM's id on the host, and OUTER that of unshare.
container_start() {
    ((EUID == 0)) || skip 'making a container needs root'
    unshare --mount --pid --fork --net "${@:2}" true || skip 'this system allows no such namespaces'
    local home
    home=$(jdk_home "$1")
    mkdir root
    cp -r "$(fixture_classes driven)" classes
    LAUNCHER=("${OWNER[@]}" unshare --mount --pid --kill-child --net "${@:2}" sh -c "$ENTER" - "$PWD/root" "${home%/lib/jvm}"
        "$PWD/classes")
    DRIVEN=(-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -cp /app Driven)
    driven_start "$1" "${JVM_FLAGS[@]}"
    OUTER=$PID
    PID=$(pgrep -P "$OUTER")
}

container_end() {
    PID=$OUTER driven_end
}

# Only HotSpot's own files may stay.
assert_nothing_left() {
    assert_equal '' "$(find "/proc/$PID/root/tmp" -mindepth 1 ! -path '*/hsperfdata_*' ! -name '.java_pid*')" leftovers
    assert_lacks "/proc/$PID/mountinfo" 'jtally-[0-9]'
}

receivers() {
    pgrep --full "^$JTALLY attach $PID " || true
}

no_receivers() {
    [[ -z $(receivers) ]]
}

# a_container_is_profiled_from_the_host JDK TMP_OPTIONS UNSHARE_FLAG...
a_container_is_profiled_from_the_host() {
    TMP_OPTIONS=$2 container_start "$1" "${@:3}"
    "$JTALLY" list >jvms
    assert_contains jvms "^$PID +[0-9]+ +$1 +container +Driven serve$"
    echo threshold=0 >aprof.config
    "$JTALLY" attach "$PID" file=report-%p.txt data=p.json >attached
    assert_contains attached "Writing $(pwd -P)/report-1.txt"
    assert_nothing_left
    order items=30
    "$JTALLY" dump "$PID" >dump.txt
    assert_equal 30 "$(SECTION=DUMP objects_of dump.txt type Item)"
    "$JTALLY" top "$PID" --count 1 >top.txt
    assert_contains top.txt Driven.makeItems
    refused 'already attached' "$JTALLY" attach "$PID" file=other.txt
    order items=3
    "$JTALLY" stop "$PID"
    assert_equal 33 "$(objects_of report-1.txt type Item)"
    assert_equal 33 "$(jq '[.rows[] | select(.type == "Item").objects] | add' p.json)"
    wait_until no_receivers
    assert_nothing_left
    container_end
}

# In this container root is a stranger, and the owner has no privileges outside it.
a_rootless_container_obeys_root_and_its_owner() {
    OWNER=(setpriv --reuid=65533 --regid=65533 --clear-groups)
    ((EUID == 0)) || skip 'acting as another user needs root'
    chmod a+rx "$SCRATCH"
    chmod a+rwx .
    "${OWNER[@]}" unshare --user --map-root-user "$(java_of "$1")" -version || skip "other users cannot run JDK $1 so"
    cp "$JTALLY" "$AGENT" .
    TMP_OPTIONS=noexec container_start "$1" --user --map-root-user
    local first=("${OWNER[@]}") second=()
    [[ $2 == owner ]] || first=() second=("${OWNER[@]}")
    "${first[@]}" ./jtally attach "$PID" threshold=0
    assert_nothing_left
    order items=4
    refused 'belongs to another user' setpriv --reuid=65532 --regid=65532 --clear-groups ./jtally stop "$PID"
    "${second[@]}" ./jtally stop "$PID"
    assert_equal 4 "$(objects_of aprof.txt type Item)"
    container_end
}

a_container_is_recorded_and_its_last_report_arrives() {
    container_start "$DEFAULT_JDK"
    "$JTALLY" record "$PID" --duration 100ms -o recorded
    [[ -s recorded.json && -s recorded.html ]] || fail "the recording is missing"
    refused 'cannot write .*/missing/r.txt' "$JTALLY" attach "$PID" file=missing/r.txt
    refused 'give that option an absolute path' "$JTALLY" attach "$PID" log.file=log
    assert_nothing_left
    "$JTALLY" attach "$PID" threshold=0
    order items=9
    container_end
    assert_equal 9 "$(objects_of aprof.txt type Item)"
    wait_until no_receivers
}

has_no_stage() {
    ! compgen -G "/proc/$PID/root/tmp/.jtally-*"
}

a_recorder_that_is_killed_as_it_attaches_leaves_nothing() {
    TMP_OPTIONS=noexec container_start "$DEFAULT_JDK"
    "$JTALLY" record "$PID" log.file=/tmp/log &
    wait_until test -e "/proc/$PID/root/tmp/log"
    kill -KILL $!
    wait_until refuses_dump
    wait_until has_no_stage
    rm "/proc/$PID/root/tmp/log"
    assert_nothing_left
    container_end
}

a_tmp_that_is_a_link_is_not_followed() {
    mkdir outside
    JVM_FLAGS=(-XX:-UsePerfData)
    ON_TMP="umount tmp && rmdir tmp && ln -s $PWD/outside tmp" container_start "$DEFAULT_JDK"
    touch -d yesterday outside
    refused 'writable /tmp that is not a symbolic link' "$JTALLY" attach "$PID"
    assert_equal '' "$(find outside -mmin -60)"
    container_end
}

a_read_only_tmp_is_refused_in_time() {
    TMP_OPTIONS=ro container_start "$DEFAULT_JDK"
    refused 'give its container a writable /tmp' "$JTALLY" attach "$PID"
    container_end
}

# With no map of ids, every user from outside looks like the JVM's own.
strangers_stay_out_of_a_user_namespace() {
    ((EUID == 0)) || skip 'acting as another user needs root'
    unshare --user true || skip 'this system allows no user namespace'
    LAUNCHER=(unshare --user)
    driven_start "$DEFAULT_JDK" "-agentpath:$AGENT"
    "$JTALLY" dump "$PID" >dump.txt
    assert_contains dump.txt 'DUMP allocation dump'
    assert_lacks /proc/net/unix "@jtally-$PID-"
    local channel
    channel=$(find "/proc/$PID/fd" -lname '*jtally-channel*')
    echo DUMP | socat -t 20 - "UNIX-CONNECT:$channel" >owner.txt
    echo DUMP | setpriv --reuid=65533 --regid=65533 --clear-groups socat -t 20 - "UNIX-CONNECT:$channel" >stranger.txt || true
    assert_contains owner.txt 'DUMP allocation dump'
    assert_lacks stranger.txt .
    driven_end
}

# The jar's name is this test's own, since other tests run the same class at the same time.
a_name_stands_for_a_process_id() {
    local name=shop$BASHPID first
    mkdir META-INF 'my jars'
    echo 'Main-Class: Driven' >META-INF/MANIFEST.MF
    zip -q "my jars/$name.jar" META-INF/MANIFEST.MF
    zip -qj "my jars/$name.jar" "${DRIVEN[2]}"/*.class
    DRIVEN=(-XX:TieredStopAtLevel=1 -jar "$PWD/my jars/$name.jar")
    refused "'$name' is not a process id, nor the main class or jar" "$JTALLY" attach "$name"
    driven_start "$DEFAULT_JDK"
    "$JTALLY" attach "$name" threshold=0
    order items=2
    "$JTALLY" dump "${name^^}.JAR" >dump.txt
    assert_equal 2 "$(SECTION=DUMP objects_of dump.txt type Item)"
    "$JTALLY" record "$name.jar" --duration 10ms
    refused 'is not a process id, nor' "$JTALLY" stop "${name#s}"
    first=$PID
    mkdir second && cd second
    driven_start "$DEFAULT_JDK" -XX:-UsePerfData -XX:+DisableAttachMechanism -cp unused
    refused "2 JVMs run $name; give one of their process ids: ($first, $PID|$PID, $first)" "$JTALLY" stop "$name"
    "$JTALLY" list >jvms
    assert_contains jvms "^$PID +$EUID +\? +no-attach +/.*/my jars/$name.jar serve$"
}

a_main_class_stands_for_a_process_id() {
    local letter
    # As long as the name that it replaces, so that the class file stays sound.
    letter=$(printf '%05X' $((BASHPID % 0xFFFFF)))
    LC_ALL=C sed "s/Driven/D$letter/g" "${DRIVEN[2]}/Driven.class" >"D$letter.class"
    DRIVEN=(-XX:TieredStopAtLevel=1 -cp "${DRIVEN[2]}:." "D$letter")
    driven_start "$DEFAULT_JDK" "-agentpath:$AGENT"
    assert_status 0 "$JTALLY" stop "D$letter"
    assert_contains stdout Wrote
    driven_end
}

JVM_FLAGS=() OWNER=()
for jdk in $(jdks); do
    [[ -n ${EVERY_JDK:-} || $jdk == 8 ]] && run_test a_container_is_profiled_from_the_host "$jdk" noexec
    [[ -n ${EVERY_JDK:-} || $jdk == "$DEFAULT_JDK" ]] || continue
    run_test a_container_is_profiled_from_the_host "$jdk" rw --user --map-root-user
done
run_test a_rootless_container_obeys_root_and_its_owner "$DEFAULT_JDK" root
run_test a_rootless_container_obeys_root_and_its_owner "$DEFAULT_JDK" owner
run_test a_container_is_recorded_and_its_last_report_arrives
run_test a_recorder_that_is_killed_as_it_attaches_leaves_nothing
run_test a_tmp_that_is_a_link_is_not_followed
run_test a_read_only_tmp_is_refused_in_time
run_test strangers_stay_out_of_a_user_namespace
run_test a_name_stands_for_a_process_id
run_test a_main_class_stands_for_a_process_id
