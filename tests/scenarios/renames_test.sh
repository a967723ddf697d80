#!/usr/bin/env bash
# Counts and histograms stay with the name that their thread had at the time.
source "$(dirname "$0")/../lib.sh"

# by_name JQ_FIGURE TYPE
by_name() {
    jq -c --arg type "$2" "[(\"alpha\", \"beta\") as \$name | .rows[] | select(.type == \$type and .thread == \$name) | $1]" p.json
}

renamed_threads_keep_their_counts() {
    profile "$1" "file=:data=p.json:+threads:histogram=4:$2" -cp "$(fixture_classes renames)" Renames
    assert_equal '[2020,101000]' "$(by_name .objects "Renames\$Item")"
    assert_equal '[2020,101000]' "$(by_name .objects "Renames\$Item[]")"
    assert_equal '[[2020,0],[0,101000]]' "$(by_name .histogram "Renames\$Item[]")"
}

folded_names_are_not_missed_in_silence() {
    profile "$1" file=:data=p.json:+threads -cp "$(fixture_classes renames)" Renames 11000
    assert_status 0 "$JTALLY" check p.json --thread '^request-' --type 'Item$' --max-objects 11000
    assert_contains stdout '^OK: 11,000 objects'
    assert_contains stderr 'thread may miss some of p.json. There were too many thread names'
}

run_test folded_names_are_not_missed_in_silence "$DEFAULT_JDK"
run_test renamed_threads_keep_their_counts "$DEFAULT_JDK" timeline=1ms
run_test renamed_threads_keep_their_counts "$DEFAULT_JDK" time=1ms
