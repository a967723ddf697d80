#!/usr/bin/env bash
# The stored samples give what the releases gave, in every format but the page.
# To record the transcript with a released build: tests/scenarios/released_formats_test.sh PATH/TO/jtally
source "$(dirname "$0")/../lib.sh"

QUICK='.'

export TZ=UTC

# Prints the command and its output, without what names the running version or the keys that a merge has gained.
show() {
    echo "\$ jtally $*"
    local status=0
    "$command" "$@" >output 2>/dev/null || status=$?
    if [[ $* == *pprof* ]]; then
        # Its names. The bytes differ, since the release wrote no period.
        gzip -dc output | grep -aoE '[a-z]+\.[A-Za-z.]+|alloc_[a-z]+' | sort -u | sha256sum
    else
        sed -E '/^jtally .*, exact allocation profile/d; /^"process_facts":/,/^\],$/d
            s/^(\{"name":.*"bytes":[0-9]+),"file":.*\}/\1}/' output
    fi
    echo "status $status"
}

transcript() {
    local command=$1 sample by
    cp "$FIXTURES"/profiles/{v1.json,v1-timeline.json,v1.txt,aprof-style.txt,v1-recorded.json} .
    for sample in v1.json v1-timeline.json v1.txt aprof-style.txt; do
        for by in bytes objects; do
            show report "$sample" --by "$by" | sha256sum | sed "s/-\$/report $sample --by $by/"
            show report "$sample" --by "$by" --format collapsed --lines
            show report "$sample" --by "$by" --format pprof
            show diff v1.json "$sample" --by "$by"
        done
        show merge "$sample" -o -
        show check "$sample" --max-bytes 1k --max-objects 1000000
    done
    show merge v1.json v1-timeline.json -o -
    show report v1.json --location Cart --lines
    show check v1.json --baseline aprof-style.txt --max-objects 10%
    # What `record +live` of 0.2.0 wrote, with every table.
    for by in $(jq -r '"bytes", .tables[].measures[].name' v1-recorded.json); do
        show report v1-recorded.json --by "$by" | sha256sum | sed "s/-\$/report v1-recorded.json --by $by/"
    done
    show report v1-recorded.json --by cpu --format collapsed --lines
    show check v1-recorded.json --per Shop.buy --max-bytes 1k
}

gives_what_the_release_gave() {
    transcript "$JTALLY" >transcript.txt
    assert_same "$FIXTURES/profiles/released-output.txt" transcript.txt
}

keeps_the_format_of_a_diff() {
    "$JTALLY" diff "$FIXTURES"/profiles/{v1,v1-tables}.json --format json >diff.json
    assert_same "$FIXTURES/profiles/diff-v1.json" diff.json
}

# 0.2.0 wrote latency with tabs, and JSON has taken their place.
reads_latency_as_the_release_wrote_it() {
    sed -E 's/crowding=[0-9.]+/crowding=0.00/' "$FIXTURES/profiles/v1-latency.coz" >tabs.coz
    jq -cR 'split("\t") | {type: .[0]} + (.[1:] | map(split("=") | {(.[0]): (.[1] | tonumber? // .)}) | add)' tabs.coz >json.coz
    "$JTALLY" report json.coz >expected.txt
    "$JTALLY" report tabs.coz >report.txt
    assert_contains report.txt '^Causal profile of 93 experiments'
    assert_same expected.txt report.txt
}

if (($#)); then
    released=$(realpath "$1")
    folder=$(mktemp -d)
    (cd "$folder" && transcript "$released") >"$FIXTURES/profiles/released-output.txt"
    rm -r "$folder"
else
    run_test gives_what_the_release_gave
    run_test keeps_the_format_of_a_diff
    run_test reads_latency_as_the_release_wrote_it
fi
