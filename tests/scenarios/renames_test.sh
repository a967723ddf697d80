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

run_test renamed_threads_keep_their_counts "$DEFAULT_JDK" timeline=1ms
run_test renamed_threads_keep_their_counts "$DEFAULT_JDK" time=1ms
