#!/usr/bin/env bash
# The Java test API, by itself and under JUnit 5.
source "$(dirname "$0")/../lib.sh"

QUICK='measures_exactly [0-9]+$'

API=$BUILD/jtally-test.jar
MEASURED=(-cp "$(fixture_classes api any -cp "$API"):$API" Measured)
JUNIT=$(printf '/usr/share/java/%s.jar:' junit-jupiter-{api,engine,params} junit-platform-{commons,console,engine,launcher} \
    junit-platform-reporting opentest4j{,-reporting-events,-reporting-schema} picocli apiguardian-api)$API

measures_exactly() {
    profile "$1" "file=${2:+:$2}" "${MEASURED[@]}" "$1"
}

says_how_to_add_the_agent() {
    assert_status 1 "$(java_of "$DEFAULT_JDK")" "${MEASURED[@]}" 8
    assert_contains stderr 'IllegalStateException: The jtally agent is not loaded.*-agentpath:'
    assert_contains stderr 'Maven: .*argLine'
    assert_contains stderr 'Gradle: .*jvmArgs'
}

has_lines() {
    (($(wc -l <out) == $1))
}

follows_attach_and_stop() {
    local input pid command lines=1
    mkfifo in
    "$(java_of "$1")" "${MEASURED[@]}" serve <in >out &
    pid=$!
    exec {input}>in
    wait_until has_lines 1
    for command in attach stop attach; do
        "$JTALLY" "$command" "$pid"
        echo >&"$input"
        wait_until has_lines $((++lines))
    done
    assert_same - out <<-END
	The jtally agent is not loaded
	objects 5
	The jtally agent has stopped or is out of memory
	objects 5
	END
}

# junit STATUS EDIT: runs WorkTest on fixtures/budget, with EDIT in place of its marked line.
junit() {
    sed "s|// line: edit|$2|" "$FIXTURES/budget/Main.java" >Main.java
    "$(java_of "$DEFAULT_JDK")c" -cp "$JUNIT" -d . Main.java "$FIXTURES/junit/WorkTest.java"
    assert_status "$1" profile "$DEFAULT_JDK" file= -cp ".:$JUNIT" org.junit.platform.console.ConsoleLauncher \
        --disable-ansi-colors --select-class WorkTest
}

one_more_object_in_a_million_fails_junit_and_is_named() {
    junit 0 ''
    assert_contains stdout ' 2 tests successful'
    junit 1 'sink = new int[1];'
    assert_contains stdout ' 1 tests failed'
    assert_contains stdout 'Expected at most 1,000,000 objects, but the block allocated .* in 1,000,001 objects'
    assert_contains stdout \
        "Main.work:$(grep -n 'new int' Main.java | cut -d: -f1): 24 bytes in 1 object of int\[\]"
}

# count_endings PATTERN
count_endings() {
    grep -Ec -- "-- $1" stdout || true
}

a_budget_works_beside_other_extensions() {
    assert_status 1 profile "$1" file= -XX:TieredStopAtLevel=1 \
        -cp "$(fixture_classes junit/Intercepted.java any -cp "$JUNIT"):$JUNIT" org.junit.platform.console.ConsoleLauncher \
        --disable-ansi-colors --details-theme ascii --select-class Intercepted
    assert_equal 5 "$(count_endings 'passes.* \[OK\]')" passed
    assert_contains stdout ' 5 tests successful'
    assert_equal 3 "$(count_endings 'exceeds.* \[X\] .*Expected no allocation, .* in 1 object')" 'over the budget'
    assert_equal 3 "$(count_endings 'unmeasured.* \[X\] @AllocationBudget measured nothing')" unmeasured
    assert_equal 1 "$(count_endings 'aborts.* \[A\]')" aborted
    assert_equal 1 "$(count_endings 'refused.* \[X\] .*cannot measure dynamic tests')" refused
}

# Offline, Maven may still read a repository of files. It may write to its own, so that has links to Debian's.
maven_finds_the_jar_and_junit_enforces_the_annotation() {
    local versions=("$BUILD"/maven/jtally/jtally-test/*) jdk
    unzip -l "${versions[-1]}"/*-sources.jar >sources
    assert_contains sources jtally/AllocationBudget.java
    unzip -l "$API" >classes
    assert_lacks classes org/junit
    cp -r "$FIXTURES/maven_budget" project
    cp -rs /usr/share/maven-repo repository
    echo '<settings/>' >settings.xml
    JAVA_HOME=$(jdk_home "$DEFAULT_JDK") MAVEN_SKIP_RC=1 MAVEN_OPTS=-XX:TieredStopAtLevel=1 \
        mvn --offline -Daether.offline.protocols=file --batch-mode --settings settings.xml --file project \
        "-Dmaven.repo.local=$PWD/repository" "-Djtally.repository=$BUILD/maven" \
        "-Djtally.version=${versions[-1]##*/}" test-compile
    for jdk in $(jdks 11 | sed -n '1p; $p' | uniq); do # Debian's JUnit needs 11
        assert_status 1 profile "$jdk" file= -XX:TieredStopAtLevel=1 -cp "project/target/test-classes:$JUNIT" \
            org.junit.platform.console.ConsoleLauncher --disable-ansi-colors --select-class BudgetTest
        assert_contains stdout ' 4 tests successful'
        assert_contains stdout 'failsByOneObject.* Expected at most 1 object, but the block allocated .* in 2 objects'
        assert_contains stdout 'failsByItself.* its own failure'
        assert_contains stdout 'failsWithNoBudget.* needs bytes, objects or both'
    done
}

for jdk in $(jdks); do run_test measures_exactly "$jdk"; done
run_test measures_exactly "$DEFAULT_JDK" +threads:timeline=1ms:stacks=4k:histogram=4:time=10ms:data=profile.json
run_test says_how_to_add_the_agent
for jdk in $(jdks | sed -n '1p; $p' | uniq); do run_test follows_attach_and_stop "$jdk"; done
run_test one_more_object_in_a_million_fails_junit_and_is_named
for jdk in $(jdks 11 | sed -n '1p; $p' | uniq); do run_test a_budget_works_beside_other_extensions "$jdk"; done
run_test maven_finds_the_jar_and_junit_enforces_the_annotation
