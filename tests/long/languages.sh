#!/usr/bin/env bash
# Programs in Kotlin, Groovy and Scala, from their real compilers: their lines, and what `app=auto` makes of them.
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/lib/lines.sh"

KOTLIN_HOME=${KOTLIN_HOME:-$(conda_prefix kotlin kotlin)/libexec/kotlin}
BUILT=$BUILD/fixtures/languages-$(cat "$FIXTURES"/languages/* | cksum | cut -d' ' -f1)
mkdir -p "$BUILT"

kotlin_lines_are_in_the_file() {
    local mode=$2 objects source=languages/Inlined.kt work=com.acme.kt.InlinedKt.work
    [[ -f $BUILT/kotlin.jar ]] || JAVA_HOME=$(jdk_home "$DEFAULT_JDK") "$KOTLIN_HOME/bin/kotlinc" \
        -J-XX:TieredStopAtLevel=1 -include-runtime -d "$BUILT/kotlin.jar" "$FIXTURES/$source"
    second_round "$1" "$mode" app=auto:stacks=1k -jar "$BUILT/kotlin.jar"
    objects=$((1000 * $(rounds_counted "$mode")))
    assert_equal com.acme "$(jq -r .run.app profile.json)"
    assert_charged $objects java.util.LinkedHashMap "$work:$(marked_line $source group)"
    assert_charged $objects com.acme.kt.Wrapped "$work:$(marked_line $source wrap)"
    assert_charged $((2 * objects)) com.acme.kt.Key \
        "com.acme.kt.InlinedKt\$work\$\$inlined\$sortedBy\$1.compare:$(marked_line $source sort)"
    assert_charged $objects java.util.TreeSet "$work:$(marked_line $source runtime)"
    assert_charged $objects com.acme.kt.Yielded \
        "com.acme.kt.InlinedKt\$work\$4.invokeSuspend:$(marked_line $source yield)"
    assert_between 1 "$(wc -l <"$FIXTURES/$source")" "$(jq '[(.frames // [])[], (.rows[] | {method: .site, line},
        {method: .caller, line: .caller_line}) | select(.method // "" | startswith("com.acme")) | .line // 0] | max' \
        profile.json)" "the last line of any site, caller or frame"
}

groovy_charges_the_script() {
    local objects source=languages/Report.groovy
    second_round "$1" "$2" app=auto -cp /usr/share/java/groovy-all.jar:/usr/share/java/commons-cli.jar \
        groovy.ui.GroovyMain "$FIXTURES/$source"
    objects=$((1000 * $(rounds_counted "$2")))
    assert_equal default "$(jq -r .run.app profile.json)"
    assert_charged $objects java.util.concurrent.CopyOnWriteArraySet "Report.work:$(marked_line $source runtime)"
    assert_charged $objects "java.util.TreeMap\$Entry" "Report.work:$(marked_line $source put)"
}

scala_charges_the_program() {
    local source=languages/Lists.scala
    if [[ ! -f $BUILT/scala.jar ]]; then
        JAVA_HOME=$(jdk_home 8) scalac -nobootcp -usejavacp -d "$BUILT/scala.jar" "$FIXTURES/$source"
    fi
    second_round "$1" "$2" app=auto -cp "$BUILT/scala.jar:/usr/share/java/scala-library.jar" com.acme.sc.Lists
    assert_equal com.acme "$(jq -r .run.app profile.json)"
    charged scala.collection.immutable.Vector >vectors
    assert_contains vectors "^com.acme.sc.Lists\\$.work:$(marked_line $source runtime) $(rounds_counted "$2")00[01]$"
}

for jdk in $(jdks); do
    for mode in start attached; do
        run_test kotlin_lines_are_in_the_file "$jdk" $mode
        run_test scala_charges_the_program "$jdk" $mode
        # Debian's Groovy is too old for later JDKs.
        ((jdk > 17)) || run_test groovy_charges_the_script "$jdk" $mode
    done
done
