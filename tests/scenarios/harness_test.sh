#!/usr/bin/env bash
# The helpers of the scenarios fail when what they read is not there, even where the shell drops their status.
source "$(dirname "$0")/../lib.sh"

QUICK='.'

# outcome_of COMMAND: the first word of run_test's verdict on it.
outcome_of() {
    ONLY=. RESULTS='' run_test eval "$1" | awk 'NR == 1 { print $1 }'
}

fails() {
    assert_equal FAILED "$(outcome_of "$1")"
}

passes() {
    assert_equal ok "$(outcome_of "$1")"
}

# run_sample [VARIABLE=VALUE...]: the total of a scenario whose tests pass and skip.
run_sample() {
    printf '%s\n' "source '$ROOT/tests/lib.sh'" 'run_test true' 'run_test skip no reason' >sample_test.sh
    { env -u SUITE -u ONLY -u RESULTS -u EXPECTED_SKIPS JDKS="$DEFAULT_JDK" "$@" "$ROOT/tests/run.sh" sample_test.sh ||
        echo "status $?"; } | grep -E '^([0-9]+ passed|status)' | xargs
}

skips_are_counted_and_must_be_expected() {
    assert_equal '1 passed, 0 failed, 1 skipped' "$(run_sample)"
    echo 'sample_test.sh skip .*: another reason' >expected
    assert_equal '1 passed, 1 failed, 0 skipped status 1' "$(run_sample EXPECTED_SKIPS=expected)"
    echo 'sample_test.sh skip .*: no reason' >>expected
    assert_equal '1 passed, 0 failed, 1 skipped' "$(run_sample EXPECTED_SKIPS=expected)"
}

nothing_passes_twice() {
    assert_equal '1 passed, 0 failed, 1 skipped' "$(run_sample "RESULTS=$PWD/results")"
    assert_equal '0 passed, 0 failed, 1 skipped' "$(run_sample "RESULTS=$PWD/results")"
}

a_quick_suite_that_uses_no_command_fails() {
    assert_contains <(run_sample SUITE=quick) '^0 passed, [2-9][0-9] failed'
}

# What a test cannot check on some machine belongs in a test of its own, which skips there.
no_scenario_ends_early_in_silence() {
    assert_equal "" "$(grep -nE '(\|\||&&|then) (return|exit)( 0)?(;|$)' "$ROOT"/tests/scenarios/*.sh)"
}

run_test skips_are_counted_and_must_be_expected
run_test nothing_passes_twice
run_test a_quick_suite_that_uses_no_command_fails
run_test no_scenario_ends_early_in_silence

printf '%s\n' 'TOTAL allocation dump for 1 ms' 'Allocated 0 bytes in 0 objects' 'Top allocated data types' >whole.txt
head -n 2 whole.txt >cut.txt
cat - whole.txt <<<'Written at start-up' >start.txt

# shellcheck disable=SC2016
{
    run_test passes 'assert_equal 0 "$(objects_of ../whole.txt type Item)"'
    run_test passes 'assert_equal "" "$(grep Item ../whole.txt)"'
    run_test passes 'counted() { [[ $(objects_of late.txt type Item) == 0 ]] || ! cp ../whole.txt late.txt; }; wait_until counted'
    run_test fails ': "$(fail early)"; skip later'
    run_test fails ': "$(objects_of missing.txt type Item)"'
    run_test fails ': "$(bytes_of ../cut.txt type Item)"'
    run_test fails ': "$(objects_of ../start.txt type Item)"'
    run_test fails ': "$(SECTION=LAST total_bytes ../whole.txt)"'
    run_test fails 'report_rows missing.txt | grep Item || true'
    run_test fails 'assert_equal "" "$(grep Item missing.txt)"'
    run_test fails 'assert_equal "" "$(jq .rows missing.json)"'
}
