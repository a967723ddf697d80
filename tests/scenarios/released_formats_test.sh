#!/usr/bin/env bash
# The stored samples give what the first release gave, in every format but the page.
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
    cp "$FIXTURES"/profiles/{v1.json,v1-timeline.json,v1.txt,aprof-style.txt} .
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
}

gives_what_the_release_gave() {
    transcript "$JTALLY" >transcript.txt
    assert_same "$FIXTURES/profiles/released-output.txt" transcript.txt
}

if (($#)); then
    released=$(realpath "$1")
    folder=$(mktemp -d)
    (cd "$folder" && transcript "$released") >"$FIXTURES/profiles/released-output.txt"
    rm -r "$folder"
else
    run_test gives_what_the_release_gave
fi
