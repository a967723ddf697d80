#!/usr/bin/env bash
# One allocation added to a program that makes a million, as diff and check see it.
source "$(dirname "$0")/../lib.sh"

QUICK='.'

# profile_edited JDK NAME CODE: writes NAME.json and NAME.txt for the program with CODE at its marked line.
profile_edited() {
    sed "s|// line: edit|$3|" "$FIXTURES/budget/Main.java" >Main.java
    "$(java_of "$1")c" -J-XX:TieredStopAtLevel=1 Main.java
    profile "$1" "data=$2.json:file=$2.txt:threshold=0:+lines" -cp . Main
}

names_the_added_line() {
    local added
    added=Main.work:$(marked_line budget/Main.java edit)
    profile_edited "$1" old ''
    profile_edited "$1" moved '\n\n\n'
    profile_edited "$1" new 'sink = new Item();\n'

    assert_status 0 "$JTALLY" diff old.json moved.json --location '^Main'
    assert_contains stdout '^No change'
    assert_status 0 "$JTALLY" check moved.json --baseline old.json --location Main.work

    assert_status 0 "$JTALLY" diff old.json new.json
    assert_contains stdout "^grew +\+16 +\+1  $added  Main.Item  \(1,000,000 -> 1,000,001 objects\)"
    assert_status 1 "$JTALLY" check new.json --baseline old.json --location Main.work
    assert_contains stdout "\+1  $added "
    assert_status 0 "$JTALLY" check old.json --location Main.work --type Item --max-objects 1000000
    assert_status 1 "$JTALLY" check new.json --location Main.work --type Item --max-objects 1000000
    assert_contains stdout " 1 +$added\$"
    assert_status 0 "$JTALLY" check new.json --location Main.neverCalled --max-bytes 0
    assert_status 2 "$JTALLY" check new.json --location '(.*.*.*.*.*)*[!?]' --max-bytes 0
    assert_contains stderr 'too many steps'

    # The profile and the report of one dump hold the same counts.
    assert_same <(report_rows new.txt) <(report_rows <("$JTALLY" report new.json --threshold 0 --lines))
    assert_contains <("$JTALLY" diff new.txt new.json) '^No change'
}

run_test names_the_added_line "$DEFAULT_JDK"
