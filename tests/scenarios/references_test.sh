#!/usr/bin/env bash
# Code from before the agent came, which it can never rewrite: linked method references, and methods that are running.
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/lib/lines.sh"

CLASSES=$(fixture_classes references)
EACH=20000

# assert_line TYPE MARK [METHOD]
assert_line() {
    assert_charged $EACH "$1" "References${3:-.work}:$(marked_line references/References.java "$2")"
}

assert_one_round() {
    # Seven statements make one each, and `round` makes one and reads another.
    assert_equal $((7 * EACH + 2)) "$(objects_of aprof.txt type "References\$Held")" "objects of Held"
    local type
    for type in Heir Outer Fresh; do
        assert_equal $EACH "$(objects_of aprof.txt type "References\$$type")" "objects of $type"
    done
    assert_line "References\$Held" kept
    assert_line "References\$Held" own
    assert_line "References\$Held" inner "\$Outer.<init>"
    assert_line java.lang.String library
    assert_line java.util.LinkedList list
    assert_line java.util.LinkedList plain
    assert_line java.util.TreeSet collector
    assert_line java.lang.Double unused
    assert_line java.lang.Double root
    assert_line java.lang.Long box
    assert_line java.lang.Long handle
    assert_contains aprof.txt 'References[$][$]Lambda.*objects of java.lang.StringBuffer that it makes are not counted'
}

# The second visit meets classes that were linked under the first, with its probes, and others from in between.
kept_references_count_at_each_visit() {
    local input pid rounds=1 step
    mkfifo input
    "$(java_of "$1")" -XX:+UseSerialGC -Xverify:all "${@:2}" -cp "$CLASSES" References <input >output &
    pid=$!
    exec {input}>input
    wait_until grep -qx "ready 1" output
    for step in counted between counted; do
        [[ $step == between ]] || "$JTALLY" attach "$pid" threshold=0:data=profile.json
        echo >&"$input"
        wait_until grep -qx "ready $((++rounds))" output
        [[ $step != between ]] || continue
        "$JTALLY" stop "$pid"
        assert_one_round
    done
    exec {input}>&-
    wait "$pid"
}

# The JVM takes a lambda's class from the archive when its line first runs, and shows it to no agent.
archived_references_count() {
    local java
    java=$(java_of "$1")
    (cd "$CLASSES" && zip -q -r "$OLDPWD/references.jar" .)
    "$java" -XX:ArchiveClassesAtExit=classes.jsa -cp references.jar Archived </dev/null >/dev/null
    second_round "$1" attached "" -Xshare:on -XX:SharedArchiveFile=classes.jsa -cp references.jar Archived
    assert_equal 1000 "$(objects_of aprof.txt location Archived.late "Archived\$Item")"
}

# references_from_before_the_start_count JDK JAVA_ARGUMENT: an earlier agent links one, and so does a module path.
references_from_before_the_start_count() {
    echo 'Premain-Class: Early' >manifest
    "$(jdk_home "$1")/bin/jar" cfm early.jar manifest -C "$CLASSES" Early.class
    "$(jdk_home "$1")/bin/jar" cf texts.jar manifest
    "$(java_of "$1")" "${@:2}" "-agentpath:$AGENT=threshold=0" -cp early.jar Early >output
    assert_same /dev/null output
    assert_equal 1000 "$(objects_of aprof.txt location Early.collect java.util.HashSet)"
}

# counted_or_listed TYPE SUBJECT
counted_or_listed() {
    (($(objects_of aprof.txt location Linked.round "$1") == 1000)) || assert_contains aprof.txt "<$2 before the attach>"
}

what_old_linkage_hides_is_listed() {
    second_round "$1" attached "" -cp "$CLASSES" Linked
    counted_or_listed java.lang.Float "method handles compiled"
    counted_or_listed "Linked\$\$Lambda" "capturing lambdas linked"
    assert_contains aprof.txt '<method references linked before the attach>'
    assert_contains aprof.txt '<serializable lambdas linked before the attach>'
}

sets_of() {
    jq --arg caller "$1" '[.rows[] | select(.type == "java.util.Collections$SingletonSet" and .caller == $caller)
        | .objects] | add // 0' profile.json
}

running_methods_are_charged_their_own_calls() {
    second_round "$1" attached "" -cp "$CLASSES" InFlight 1000
    assert_charged 1000 "java.util.Collections\$SingletonSet" InFlight.inner:0
    assert_charged 1000 "java.util.LinkedList\$Node" InFlight.main:0
}

a_long_loop_leaves_no_stale_caller_behind() {
    second_round "$1" attached "" -cp "$CLASSES" InFlight 1000000
    assert_equal 1000000 $(($(sets_of InFlight.inner) + $(sets_of '<unknown caller>')))
    assert_charged 1000 "java.util.LinkedList\$Node" InFlight.main:0
}

# Both methods allocate at the same site. A thread confirms its caller once in 1,024 objects, unless a report is under way.
a_method_that_has_returned_is_charged_no_more() {
    second_round "$1" attached "$2" -cp "$CLASSES" Outlived afterReturn
    assert_between 1900000 2000000 "$(sets_of Outlived.inner)"
    assert_between 20000 30000 "$(sets_of Outlived.afterReturn)"
    assert_equal 2030000 $(($(sets_of Outlived.inner) + $(sets_of Outlived.afterReturn) + $(sets_of '<unknown caller>')))
}

# The option replaces one class at a time, and the interpreter leaves the order to their names.
a_line_found_during_the_attach_is_not_kept() {
    second_round "$1" attached +verbose.redefinition:log.file=agent.log -Xint -cp "$CLASSES" spinning.Spinning
    assert_charged 1000 "java.util.Collections\$SingletonSet" spinning.Spinning.spin:0
}

a_running_method_that_catches_is_charged_itself() {
    second_round "$1" attached "" -Xverify:all -cp "$CLASSES" Outlived afterThrow
    assert_equal 1000 "$(sets_of Outlived.afterThrow)"
}

for jdk in $(if [[ -n ${EVERY_JDK:-} ]]; then jdks; else echo "$DEFAULT_JDK"; fi); do
    run_test references_from_before_the_start_count "$jdk" -javaagent:early.jar
    ((jdk == 8)) || run_test references_from_before_the_start_count "$jdk" --module-path=texts.jar --add-modules=texts
    run_test running_methods_are_charged_their_own_calls "$jdk"
    run_test a_long_loop_leaves_no_stale_caller_behind "$jdk"
    run_test a_method_that_has_returned_is_charged_no_more "$jdk" ""
    run_test a_method_that_has_returned_is_charged_no_more "$jdk" timeline=1ms
    run_test a_line_found_during_the_attach_is_not_kept "$jdk"
    run_test a_running_method_that_catches_is_charged_itself "$jdk"
done
for jdk in $(jdks); do
    if [[ -n ${EVERY_JDK:-} ]] || ((jdk == 8 || jdk == 25)); then
        run_test kept_references_count_at_each_visit "$jdk"
        run_test what_old_linkage_hides_is_listed "$jdk"
    fi
    [[ -z ${EVERY_JDK:-} ]] || run_test kept_references_count_at_each_visit "$jdk" -Xbatch -XX:-TieredCompilation
done
for jdk in $(jdks 17 | head -n 1); do run_test archived_references_count "$jdk"; done
