#!/usr/bin/env bash
# What each option changes in the report of one program.
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/driven.sh"

QUICK='with_defaults|threshold_folds|exported_tracking|the_manual_lists'

mix() {
    drive "threshold=0:$1" mix items=1000
}

with_defaults() {
    mix ''
    assert_equal 20 "$(objects_of aprof.txt location Factory.make Product)"
    assert_equal 20 "$(objects_of aprof.txt type Sheep)"
    assert_equal 10 "$(objects_of aprof.txt type 'Sheep[]')"
    assert_equal 10 "$(objects_of aprof.txt type Stub22)"
    assert_equal 10 "$(objects_of aprof.txt location Driven.fillList 'java.lang.Object[]')"
    assert_lacks aprof.txt 'histogram:|night shift|makeItems:[0-9]'
    assert_contains aprof.txt '^Arguments config.file=aprof.config:file=aprof.txt:-file.append:filecount=0:.*:time=1m:'
}

threshold_folds() {
    drive threshold=50 mix items=100000
    assert_equal 100000 "$(objects_of aprof.txt type Item)"
    assert_lacks aprof.txt '^Product'
    assert_contains aprof.txt 'more below threshold'
}

level_lines_and_size() {
    local line
    line=$(grep -n 'the line of items' "$FIXTURES/driven/Driven.java" | cut -d: -f1)
    mix level=-1:lines+:-size
    assert_equal 1000 "$(objects_of aprof.txt location "Driven.makeItems:$line" Item)"
    assert_equal 0 "$(objects_of aprof.txt type Item)"
    assert_lacks aprof.txt 'bytes in'
}

exclude_takes_names_and_patterns() {
    mix 'exclude=Factory,^Dri.en$'
    assert_equal 0 "$(objects_of aprof.txt type Product)"
    assert_equal 0 "$(objects_of aprof.txt type Item)"
    assert_equal 10 "$(objects_of aprof.txt type Twin)"
}

include_narrows() {
    mix 'include=Factory.*'
    assert_equal 20 "$(objects_of aprof.txt type Product)"
    assert_equal 10 "$(objects_of aprof.txt type Twin)"
    assert_lacks aprof.txt '^(Item|java.lang.String|Driven..Lambda):'
}

# charged_to_caller OPTIONS
charged_to_caller() {
    printf '\xef\xbb\xbf# mine\r\n\r\nFactory \r\n  make\r\n' >track.txt
    mix "$1"
    assert_equal 20 "$(objects_of aprof.txt location Driven.makeMix Product)"
    assert_equal 20 "$(objects_of aprof.txt type Product Factory.make)"
    assert_equal 10 "$(objects_of aprof.txt location FactoryTwin.make Twin)"
}

exported_tracking_reads_back() {
    "$JTALLY" export track.txt
    "$JTALLY" export >printed.txt
    assert_same track.txt printed.txt
    assert_contains track.txt '^java\.\*$'
    printf 'FactoryTwin\n\t*\n' >>track.txt
    mix track.file=track.txt
    assert_equal 10 "$(objects_of aprof.txt location Driven.makeMix Twin)"
    assert_equal 20 "$(objects_of aprof.txt location Factory.make Product)"
}

without_callers_or_reflection() {
    mix -callers:reflect-
    assert_equal 0 "$(objects_of aprof.txt location Driven.fillList 'java.lang.Object[]')"
    assert_between 10 100000 "$(objects_of aprof.txt location 'java.util.ArrayList.<init>' 'java.lang.Object[]')"
    assert_equal 10 "$(objects_of aprof.txt type Sheep)"
    assert_equal 0 "$(objects_of aprof.txt type 'Sheep[]')"
}

signature_aggregate_and_threads() {
    mix signature=Factory.make:aggregate=Stub:+threads
    assert_equal 10 "$(objects_of aprof.txt location 'Factory.make()' Product)"
    assert_equal 10 "$(objects_of aprof.txt location 'Factory.make(String,int[])' Product)"
    assert_equal 20 "$(objects_of aprof.txt type Stub)"
    assert_contains aprof.txt '^night shift'
}

histograms() {
    printf '\xef\xbb\xbf Part[] = 17 \r\n\r\nSheep[]=\r\n' >bounds.txt
    mix histogram=64,4,16,histogram.file=bounds.txt
    assert_contains aprof.txt '^Slot\[\]: .* in 8 .*\[histogram: 2 3 2 1\]$'
    assert_contains aprof.txt '^Part\[\]: .*\[histogram: 5 3\]$'
    assert_lacks aprof.txt 'Sheep\[\]: .*histogram'
}

config_file_comes_first() {
    printf '\xef\xbb\xbf# mine\r\n\r\n  FILE = from-config.txt : +Lines \r\nthreshold=90\r\n' >aprof.config
    mix ''
    assert_contains from-config.txt '^Driven.makeItems:[0-9]+: '
    assert_equal 10 "$(objects_of from-config.txt type Twin)"
    printf 'file=other.txt\n\ntme=1s\n' >other.config
    assert_status 1 mix config.file=other.config
    assert_contains stderr "other.config:3: unknown option 'tme'; the nearest is 'time'"
}

logs_and_saved_classes() {
    assert_status 0 mix +verbose:+verbose.tracked:track=Factory.make:log.file=agent.log:dump.classes.dir=saved/here
    assert_lacks stdout .
    assert_lacks stderr .
    assert_contains agent.log 'jtally: .*FactoryTwin'
    assert_contains agent.log 'jtally: .*Factory\.make'
    test -s saved/here/java/util/ArrayList.class
    "$(java_of "$DEFAULT_JDK")p" -c -p saved/here/Factory.class >listing
    assert_contains listing 'invokestatic.*JTally'
}

redefinition_is_logged() {
    driven_start "$DEFAULT_JDK"
    "$JTALLY" attach "$PID" +verbose.redefinition log.file=agent.log
    assert_contains agent.log 'jtally: Redefined Driven'
}

inline_limit() {
    "$(jdk_home "${1:-$DEFAULT_JDK}")/bin/jcmd" "$PID" VM.flags -all | awk '$2 == "MaxInlineSize" { print $4 }'
}

the_limit_that_c1_shares_is_left_alone() {
    driven_start "$1" "-agentpath:$AGENT"
    assert_equal 35 "$(inline_limit "$1")"
    driven_end
}

inline_limits_are_raised_once_or_left_alone() {
    driven_profile -inline.limits
    assert_equal 35 "$(inline_limit)"
    driven_end
    driven_profile +inline.limits
    assert_equal 52 "$(inline_limit)"
    "$JTALLY" stop "$PID" >/dev/null
    "$JTALLY" attach "$PID" >/dev/null
    assert_equal 52 "$(inline_limit)"
    driven_end
}

options_with_no_meaning_get_a_note() {
    local option
    assert_status 0 mix +skipdebug:noframes=true:unknown+:+track.file.replace
    for option in skipdebug noframes unknown track.file.replace; do
        assert_contains stderr "note: option '$option' has no effect"
    done
    assert_equal 4 "$(wc -l <stderr)"
    assert_equal 1000 "$(objects_of aprof.txt type Item)"
}

the_manual_lists_the_table() {
    "$JTALLY" options --markdown >expected
    sed -n '/^| Option | Default/,/^$/p' "$ROOT/docs/reference/options.md" | grep . >actual
    assert_same expected actual
}

run_test with_defaults
run_test threshold_folds
run_test level_lines_and_size
run_test exclude_takes_names_and_patterns
run_test include_narrows
run_test charged_to_caller track=Factory.make
run_test charged_to_caller 'track=Factory.*'
run_test charged_to_caller track.file=track.txt
run_test charged_to_caller 'library=^Factory$'
run_test exported_tracking_reads_back
run_test without_callers_or_reflection
run_test signature_aggregate_and_threads
run_test histograms
for jdk in $(jdks); do ((jdk > 11)) || run_test the_limit_that_c1_shares_is_left_alone "$jdk"; done
run_test config_file_comes_first
run_test logs_and_saved_classes
run_test redefinition_is_logged
run_test inline_limits_are_raised_once_or_left_alone
run_test options_with_no_meaning_get_a_note
run_test the_manual_lists_the_table
