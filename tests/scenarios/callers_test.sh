#!/usr/bin/env bash
# The counting core where one program and its `expect` file cannot show it: threads, unloading, names and JVM modes.
source "$(dirname "$0")/../lib.sh"

lives() {
    profile "$1" "threshold=0$2" "${@:4}" -cp "$(fixture_classes callers/Lives.java)" Lives "$3"
}

# mishap JDK OPTIONS PART
mishap() {
    profile "$1" "threshold=0$2" -cp "$(fixture_classes callers/Mishaps.java)" Mishaps "$3"
}

# To support a new JDK, merge what this prints into the list, sorted in the C locale.
every_inheritable_method_is_listed() {
    "$(java_of "$1")" -XX:TieredStopAtLevel=1 -cp "$(fixture_classes inheritable)" ListInheritable >found
    assert_contains found '^add LZ$'
    LC_ALL=C comm --check-order -13 "$ROOT/classfile/instrument/inheritable.txt" found >missing
    assert_same /dev/null missing
}

ended_and_renamed_threads_keep_their_counts() {
    lives "$1" :+threads:data=profile.json threads
    assert_equal 3012 "$(objects_of aprof.txt type "Lives\$Item")"
    local thread_and_count
    for thread_and_count in brief-0:1500 brief-1:1500 main:5 renamed:7; do
        "$JTALLY" report profile.json --thread "^${thread_and_count%:*}\$" -o thread.txt
        assert_equal "${thread_and_count#*:}" "$(objects_of thread.txt type "Lives\$Item")" "$thread_and_count"
    done
}

# Far more loaders die than it takes for their site numbers to be reused.
unloaded_classes_keep_their_counts() {
    lives "$1" "" redeploy
    assert_equal 3000 "$(objects_of aprof.txt location "Lives\$Guest.run" "Lives\$Item")"
    assert_equal 6000 "$(objects_of aprof.txt location "Lives\$Guest.run" "Lives\$Item[]")"
    assert_equal 3000 "$(objects_of aprof.txt location Lives.redeploy "Lives\$Guest")"
    assert_lacks aprof.txt 'detail lost'
}

lambdas_have_steady_names() {
    lives "$1" "" capture
    assert_equal 1000 "$(objects_of aprof.txt location Lives.capture "Lives\$\$Lambda")"
    assert_lacks aprof.txt 'Lambda[$/.][0-9]|[/.]0x[0-9a-f]|JTally'
}

counts_where_class_sharing_is_required() {
    make_shared_archive "$1"
    "$(java_of "$1")" "${SHARING[@]}" "-agentpath:$AGENT=threshold=0" \
        -cp "$(fixture_classes callers/Lives.java)" Lives redeploy
    assert_equal 6000 "$(objects_of aprof.txt location "Lives\$Guest.run" "Lives\$Item[]")"
}

classes_from_the_shared_archive_are_counted() {
    make_shared_archive "$1"
    touch go
    "$(java_of "$1")" "${SHARING[@]}" "-agentpath:$AGENT=threshold=0" \
        -cp "$(fixture_classes callers/Mishaps.java)" Mishaps outlastsAttach
    assert_equal 100000 "$(objects_of aprof.txt location Mishaps.outlastsAttach "java.util.TreeMap\$Entry")"
}

calls_that_cannot_allocate_store_no_caller() {
    profile "$1" threshold=0:+verbose.tracked:log.file=agent.log -cp "$(fixture_classes callers/Harmless.java)" Harmless
    assert_contains agent.log 'call of java\.util\.List\.size in Harmless\.decoy'
    assert_lacks agent.log ' in Harmless(\.harmless|[$]Empty\.<init>)'
    assert_lacks aprof.txt 'Harmless\.(main|decoy)'
    assert_equal 1000 "$(objects_of aprof.txt location Harmless.harmless "Harmless\$Empty")"
}

every_branch_of_a_librarys_finally_knows_its_caller() {
    mishap "$DEFAULT_JDK" ":library=Mishaps\$Library" cleanUp
    assert_equal 1000 "$(objects_of aprof.txt location Mishaps.cleanUp "Mishaps\$Item")"
}

an_excluded_class_leaves_no_stale_caller() {
    profile "$DEFAULT_JDK" threshold=0:exclude=framework -cp "$(fixture_classes oracle)" detours.Detours
    assert_equal 880 "$(objects_of aprof.txt type 'java.lang.Object[]' 'java.util.ArrayList.<init>' \
        "detours.Detours\$Service.serve")"
}

tracking_leaves_an_empty_finalizer_empty() {
    mishap "$DEFAULT_JDK" ":track=Mishaps\$EmptyFinalizer.*" finalizable
    assert_equal 1000 "$(objects_of aprof.txt type "Mishaps\$EmptyFinalizer")"
    assert_between 0 100 "$(objects_of aprof.txt type java.lang.ref.Finalizer)"
}

# A stop that is lost leaves the program waiting.
a_stopped_thread_ends() {
    timeout -s KILL 120 "$(java_of "$1")" "-agentpath:$AGENT" -cp "$(fixture_classes callers/Mishaps.java)" Mishaps stops
    assert_contains aprof.txt 'java\.io\.UnixFileSystem\.list'
}

a_suspended_thread_holds_up_no_class_loading() {
    JVM_SECONDS=120 profile "$1" threshold=0 -cp "$(fixture_classes callers/Loaders.java)" Loaders besideSuspended
    assert_equal 1000 "$(objects_of aprof.txt type "Loaders\$Item")"
}

a_method_that_probes_make_huge_is_still_compiled() {
    local asm=/usr/share/java/asm.jar
    profile "$1" "" -Xbatch -XX:+PrintCompilation -XX:TieredStopAtLevel=1 \
        -cp "$(fixture_classes callers/NearlyHuge.java any -cp $asm):$asm" NearlyHuge >compiled
    assert_contains compiled 'Long::nearlyHuge \(80[0-9][0-9] bytes\)'
}

for jdk in $(jdks); do
    run_test ended_and_renamed_threads_keep_their_counts "$jdk"
    run_test unloaded_classes_keep_their_counts "$jdk"
    run_test lambdas_have_steady_names "$jdk"
done
for jdk in $(jdks | sed -n '1p; 1!{$p}'); do
    run_test every_inheritable_method_is_listed "$jdk"
    run_test calls_that_cannot_allocate_store_no_caller "$jdk"
    run_test counts_where_class_sharing_is_required "$jdk"
    run_test classes_from_the_shared_archive_are_counted "$jdk"
    run_test a_method_that_probes_make_huge_is_still_compiled "$jdk"
done
# Later JDKs have no Thread.stop or suspend.
for jdk in $(jdks | awk '$1 <= 17'); do
    run_test a_stopped_thread_ends "$jdk"
    run_test a_suspended_thread_holds_up_no_class_loading "$jdk"
done
run_test every_branch_of_a_librarys_finally_knows_its_caller
run_test an_excluded_class_leaves_no_stale_caller
run_test tracking_leaves_an_empty_finalizer_empty
