#!/usr/bin/env bash
# The causes that `jtally findings` names, on real JVMs and in a real service.
# shellcheck disable=SC2016
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/lib/service.sh"

CLASSES=$(fixture_classes findings)

find_in() {
    "$JTALLY" findings "$1" --format json >findings.json
    "$JTALLY" findings "$1" | tr -s '\n ' ' ' >findings.txt
}

# each_habit_fires_and_no_near_miss_does JDK OPTIONS: the JDK's own javac compiles the concatenations.
each_habit_fires_and_no_near_miss_does() {
    local source=$FIXTURES/findings/Habits.java edit=
    profile "$1" "file=:data=profile.json:$2" -XX:TieredStopAtLevel=1 \
        -cp "$(fixture_classes findings/Habits.java "$1")" Habits
    find_in profile.json
    # With no stacks, an enum's own values() is as near as anything can get to its caller.
    [[ $2 == *stacks* ]] || edit='s|; // values||; s|enum Colour.*|; // values|'
    sed "$edit" "$source" | grep -nE '[;{] // [a-z-]+$' | sed -E 's|:.*// | |' | sort >expected
    # The javac of JDK 8 turns each + into a StringBuilder, which really does regrow.
    jq -r --argjson jdk "$1" '.findings[] | select(.fix and ($jdk > 8 or .subject != "java.lang.StringBuilder.append"))
        | "\(.line) \(.kind)"' findings.json | sort >found
    assert_same expected found
    assert_equal "3000 3000 120000 300000" "$(jq -r '[.findings[] | select(.fix)] as $all | [
        ($all[] | select(.via == "java.security.MessageDigest.getInstance")),
        ($all[] | select(.via == "java.io.BufferedReader.<init>")),
        ($all[] | select(.kind == "copy-on-write")),
        ($all[] | select(.kind == "varargs"))] | map(.times) | join(" ")' findings.json)" "the times"
    # Linking the concatenation makes a few strings too.
    assert_between 3000 4000 "$(jq '[.findings[] | select(.kind == "logging").times] | max' findings.json)" strings
}

# -Xbatch makes the program wait for C2, however busy the machine is.
what_the_jit_removes_does_not_dominate() {
    profile "$DEFAULT_JDK" "file=:data=profile.json:stacks=256k$1" -Xbatch -cp "$CLASSES" Vanishing
    find_in profile.json
    assert_equal "dominant Vanishing.kept" "$(jq -r '.findings[] | "\(.kind) \(.method)"' findings.json | head -n 1)"
    assert_contains findings.txt 'The JIT removed [0-9.]+ GiB of that'
    assert_lacks findings.txt 'Warning'
}

with_no_verdicts_there_is_a_warning() {
    profile "$DEFAULT_JDK" file=:data=profile.json -Xbatch -cp "$CLASSES" Vanishing
    find_in profile.json
    assert_contains findings.txt 'Warning: At least 9[0-9]% of the bytes counted never reached the heap'
    jq -e '.warning | test("stacks=")' findings.json
    profile "$DEFAULT_JDK" file=:data=profile.json -XX:TieredStopAtLevel=1 -cp "$CLASSES" Steady 100
    find_in profile.json
    assert_lacks findings.txt 'Warning'
}

the_planted_lines_lead_the_findings_of_a_service() {
    jdk_home 17 >/dev/null || skip "Debian's Jackson needs JDK 17"
    service_start_command "$JTALLY" record "operation=$SERVICE_OPERATION" -o wasteful -- "$(java_of 17)" \
        -XX:TieredStopAtLevel=1
    service_get 1500 >/dev/null
    kill "$TOMCAT_PID"
    wait "$TOMCAT_PID"
    find_in wasteful.json
    service_planted >expected
    jq -r '[.findings[] | select(.fix)][:4][] | "\(.method | sub("\\.\\w+$"; "")) \(.line) \(.kind)"' findings.json |
        sort >found
    assert_same expected found
    assert_equal "dominant com.acme.shop.Shop.toJson" "$(jq -r '.findings[0] | "\(.kind) \(.method)"' findings.json)"
    assert_contains findings.txt 'A new com.fasterxml.jackson.databind.ObjectMapper was built 1,500 times'
    assert_contains findings.txt 'Dominant location, [0-9.]+ MiB in one window: .* in the whole profile, the line'
    "$JTALLY" report wasteful.json >report.txt
    assert_contains report.txt "^Operation $SERVICE_OPERATION: 1,500 calls "
}

for jdk in $(if [[ ${JDKS:-} ]]; then jdks; else jdks | sed -n '1p; $p' | uniq; fi); do
    run_test each_habit_fires_and_no_near_miss_does "$jdk" +callers
done
for jdk in $(if [[ ${JDKS:-} ]]; then jdks 11; else echo "$DEFAULT_JDK"; fi); do
    run_test each_habit_fires_and_no_near_miss_does "$jdk" app=auto:stacks=128k
done
if ((DEFAULT_JDK >= 11)); then
    run_test what_the_jit_removes_does_not_dominate ""
    run_test what_the_jit_removes_does_not_dominate :timeline=10ms
fi
run_test with_no_verdicts_there_is_a_warning
run_test the_planted_lines_lead_the_findings_of_a_service
