#!/usr/bin/env bash
# Sampled stacks, and the verdicts on what the JIT removes.
# shellcheck disable=SC2016
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/driven.sh"

QUICK='stacks_match_every'

SAMPLED=(-XX:+UseSerialGC -Xbatch -cp "$(fixture_classes stacks)" Sampled)

line_of() {
    grep -n "// $1\$" "$FIXTURES/stacks/Sampled.java" | cut -d: -f1
}

# collapsed_objects PATTERN: of the stacks of profile.json that match.
collapsed_objects() {
    "$JTALLY" report profile.json --format collapsed --by objects |
        PATTERN=$1 awk '$0 ~ ENVIRON["PATTERN"] { sum += $NF } END { printf "%.0f\n", sum }'
}

# verdict_at NAME: of the largest row that is charged to the line of this name.
verdict_at() {
    jq -r --argjson line "$(line_of "$1")" '[.rows[] | select((.caller // .site | startswith("Sampled")) and
        (.caller_line // .line) == $line)] | max_by(.bytes) | select(.) | .jit // "none"' profile.json
}

# One site is reached by two paths, three times by one for each time by the other.
samples_divide_exact_totals() {
    profile "$1" data=profile.json:stacks=32k:+threads "${SAMPLED[@]}" "$2" 100000
    assert_equal 400000 "$(collapsed_objects 'Sampled.block[^;]*;long\[\]')"
    assert_between 280000 320000 "$(collapsed_objects 'Sampled.shares[^;]*;Sampled.often[^;]*;Sampled.block')"
    assert_between 80000 120000 "$(collapsed_objects 'Sampled.shares[^;]*;Sampled.seldom[^;]*;Sampled.block')"
    assert_equal kept "$(verdict_at block)"
    assert_equal 0 "$(collapsed_objects '(JTally|[$]Lambda|LambdaForm[$]|[$]Holder).*;Sampled.block')"
    [[ $2 != deep ]] || assert_equal 400000 "$(collapsed_objects ';<deeper frames>;Sampled.deep')"
}

# A row is judged kept only if the samples that start at its site add up to its bytes.
stacks_match_every_kind_of_row() {
    local kind
    profile "$1" data=profile.json:stacks=16k "${SAMPLED[@]}" kinds 200000
    for kind in box box-double copy typed-copy clone array-clone lambda constructor-reference method-reference \
        reflection reflective-array multi-array wide-string library; do
        assert_equal kept "$(verdict_at "$kind")" "$kind"
    done
}

marks_no_real_row_without_callers() {
    profile "$1" data=profile.json:stacks=64k:-callers -XX:-DoEscapeAnalysis "${SAMPLED[@]}" kinds 1200000
    assert_equal '[]' "$(jq -c '[.rows[] | select(.jit == "removed")]' profile.json)"
    assert_equal kept "$(verdict_at clone)"
}

marks_what_the_jit_removes() {
    profile "$1" data=profile.json:+lines:time=100ms:+check.eliminate.allocation:+verbose.eliminate.allocation \
        "${SAMPLED[@]}" verdicts 20000000 2>log
    assert_equal "removed removed kept none" \
        "$(verdict_at removed) $(verdict_at removed-box) $(verdict_at kept) $(verdict_at rare)"
    assert_equal true "$(jq '[.rows[] | select(.jit) | .confidence >= 0.99] | all' profile.json)"
    assert_contains aprof.txt '^HotSpot had possibly eliminated allocation of .* in 40,000,000 .* objects$'
    assert_contains aprof.txt "Sampled.area:$(line_of removed): .*; possibly eliminated$"
    assert_contains aprof.txt $'^\t\t<possibly eliminated>: '
    assert_lacks aprof.txt "Sampled.verdicts.*; possibly eliminated$"
    assert_contains aprof.txt '^Note: .*99% confidence'
    assert_equal 1 "$(grep -c "eliminated allocation of Sampled.Point in Sampled.area:$(line_of removed) (conf" log)"
}

marks_nothing_without_escape_analysis() {
    profile "$1" data=profile.json:+check.eliminate.allocation -XX:-DoEscapeAnalysis -XX:-EliminateAutoBox \
        "${SAMPLED[@]}" verdicts 5000000
    assert_equal "kept kept" "$(verdict_at removed) $(verdict_at removed-box)"
    assert_contains aprof.txt '^HotSpot had possibly eliminated allocation of 0 bytes in 0 objects$'
}

# The JVM samples each of these threads at the same points, so it can miss a site altogether.
marks_no_real_row_of_short_threads() {
    profile "$1" data=profile.json:stacks=512k "${SAMPLED[@]}" threads 600
    assert_equal 900000 "$(collapsed_objects 'Sampled.briefWork;Sampled.Point')"
    assert_equal '[]' "$(jq -c '[.rows[] | select(.jit == "removed")]' profile.json)"
}

gives_no_verdict_on_too_few_samples() {
    profile "$1" data=profile.json:stacks=1g "${SAMPLED[@]}" verdicts 5000000
    assert_equal 0 "$(jq '[.rows[] | select(.jit)] | length' profile.json)"
}

# goes_on_without_samples JDK REASON [JVM_ARGUMENT...]
goes_on_without_samples() {
    assert_status 0 "$(java_of "$1")" "${@:3}" "-agentpath:$AGENT=stacks=1k:data=profile.json" "${SAMPLED[@]}" shares 1000
    assert_lacks stdout .
    assert_contains stderr "Note: There are no sampled stacks.*$2"
    assert_contains aprof.txt "^Note: There are no sampled stacks.*$2"
    assert_equal 4000 "$(collapsed_objects 'Sampled.block[^;]*;long\[\]')"
}

yields_to_another_sampler() {
    build_library "$1" stacks/other_sampler.c other.so
    goes_on_without_samples "$1" 'another agent' "-agentpath:$PWD/other.so"
}

samples_after_each_attach() {
    local options
    driven_start "$1" -Xmn4m
    for options in stacks=8k stacks=0 stacks=16k; do
        "$JTALLY" attach "$PID" "data=profile.json:$options"
        order items=1000000
        "$JTALLY" stop "$PID"
        assert_equal "$([[ $options == stacks=0 ]] && echo null || echo kept)" \
            "$(jq -r '.rows[] | select(.type == "Item") | .jit' profile.json)" "$options"
    done
    driven_end
}

for jdk in $(jdks); do
    if ((jdk < 11)); then
        run_test goes_on_without_samples "$jdk" 'JDK 11'
    else
        run_test stacks_match_every_kind_of_row "$jdk"
        run_test marks_what_the_jit_removes "$jdk"
    fi
done
for jdk in $(jdks 21 | tail -n 1); do run_test samples_divide_exact_totals "$jdk" virtual; done
for jdk in $(jdks 11 | sed -n '1p; $p' | uniq); do
    run_test samples_after_each_attach "$jdk"
    run_test marks_no_real_row_of_short_threads "$jdk"
done
if ((DEFAULT_JDK >= 11)); then
    run_test samples_divide_exact_totals "$DEFAULT_JDK" deep
    run_test marks_no_real_row_without_callers "$DEFAULT_JDK"
    run_test marks_nothing_without_escape_analysis "$DEFAULT_JDK"
    run_test gives_no_verdict_on_too_few_samples "$DEFAULT_JDK"
    run_test yields_to_another_sampler "$DEFAULT_JDK"
fi
