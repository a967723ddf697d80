#!/usr/bin/env bash
# The helpers of the scenarios fail when what they read is not there, even where the shell drops their status.
source "$(dirname "$0")/../lib.sh"

# outcome_of COMMAND: the first word of run_test's verdict on it.
outcome_of() {
    ONLY=. run_test eval "$1" | awk 'NR == 1 { print $1 }'
}

fails() {
    assert_equal FAILED "$(outcome_of "$1")"
}

passes() {
    assert_equal ok "$(outcome_of "$1")"
}

printf '%s\n' 'TOTAL allocation dump for 1 ms' 'Allocated 0 bytes in 0 objects' 'Top allocated data types' >whole.txt
head -n 2 whole.txt >cut.txt
cat - whole.txt <<<'Written at start-up' >start.txt

# shellcheck disable=SC2016
{
    run_test passes 'assert_equal 0 "$(objects_of ../whole.txt type Item)"'
    run_test passes 'assert_equal "" "$(grep Item ../whole.txt)"'
    run_test passes 'counted() { [[ $(objects_of late.txt type Item) == 0 ]] || ! cp ../whole.txt late.txt; }; wait_until counted'
    run_test fails ': "$(objects_of missing.txt type Item)"'
    run_test fails ': "$(bytes_of ../cut.txt type Item)"'
    run_test fails ': "$(objects_of ../start.txt type Item)"'
    run_test fails ': "$(SECTION=LAST total_bytes ../whole.txt)"'
    run_test fails 'report_rows missing.txt | grep Item || true'
    run_test fails 'assert_equal "" "$(grep Item missing.txt)"'
    run_test fails 'assert_equal "" "$(jq .rows missing.json)"'
}
