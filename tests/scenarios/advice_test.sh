#!/usr/bin/env bash
# The first screen names who does the work, and gives only advice that can be followed on the line that it names.
# shellcheck disable=SC2016
source "$(dirname "$0")/../lib.sh"

QUICK='a_frameworks_work'

shop_line() {
    marked_line advice/shop/com/acme/Shop.java "$1"
}

# record_shop JDK [OPTION]
record_shop() {
    profile "$1" "file=:data=profile.json:app=com.acme:stacks=32k${2:+:$2}" -XX:TieredStopAtLevel=1 \
        -cp "$(fixture_classes advice/shop)" com.acme.Shop
    "$JTALLY" report profile.json --format summary -o summary
    "$JTALLY" findings profile.json --format json >findings.json
}

# finding_at MARKER FILTER: applies jq's filter to each finding of that line.
finding_at() {
    jq -r --argjson line "$(shop_line "$1")" ".findings[] | select(.line == \$line and .kind != \"dominant\") | $2" \
        findings.json
}

a_frameworks_work_is_grouped_by_library() {
    record_shop "$@"
    sed -n '/^Bytes by line/,/^$/p' summary >table
    assert_lacks table '%  com\.acme\.Shop\.(filter|around)'
    assert_contains table '%  <library net\.json> .* estimated$'
    assert_contains table 'in Json\.write; passed on by Shop\.(filter|around):[0-9]+$'
    assert_contains table 'in Server\.dispatch; passed on by'
    assert_contains table '% in Json\.name$'
    assert_between 68000000 76000000 "$(awk '/<library net.json>/ { gsub(",", ""); print $1 }' table)" "Json's bytes"
    assert_equal "framework null" "$(finding_at filter '"\(.kind) \(.rank)"')"
    assert_equal "framework null" "$(finding_at around '"\(.kind) \(.rank)"')"
}

advice_is_possible_on_its_line() {
    record_shop "$1"
    assert_contains <(finding_at 'own pattern' '.fix // empty') '^Compile the pattern once'
    assert_contains <(finding_at name '.fix // empty') \
        "^Inside the library, Json.name:$(marked_line advice/shop/net/json/Json.java compiles) compiles a new Pattern, 15,000 times"
    assert_equal "net.json.Json.stamp 3000" "$(finding_at stamp 'select(.fix) | "\(.inside.method) \(.times)"')"
    assert_between 3000000 9000000 "$(finding_at stamp 'select(.fix).bytes')" "what goes with the formats"
    assert_contains <(finding_at property .fix) 'Integer.getInteger boxes a new Integer, 30,000 times. Read the property once'
    assert_contains <(finding_at digest .fix) '^Build what MessageDigest.getInstance returns once'
}

the_first_screen_is_ranked_by_what_is_at_stake() {
    record_shop "$1"
    assert_equal "1 Makes 3,000 long[] of 7.83 KiB on average. Called from Shop.request:$(shop_line caller)." \
        "$(finding_at large '"\(.rank) \(.summary)"')"
    jq -e '[.findings[] | select(.rank)] | sort_by(.rank) | map(.share) | . == (sort | reverse) and min >= 0.01' findings.json
    assert_equal "null true" "$(finding_at property '"\(.rank) \(.share < 0.01)"')"
    assert_lacks summary 'Dominant|Boxing'
}

estimates_get_the_same_advice() {
    record_shop "$1" "$2"
    assert_contains <(finding_at 'own pattern' '.fix // empty') '^Compile the pattern once'
    assert_contains <(finding_at name '.fix // empty') 'Json.name:[0-9]+ compiles a new Pattern, (about [0-9,]+00|many) times'
    assert_equal "large framework framework" "$(for line in large filter around; do finding_at $line .kind; done | xargs)"
    assert_contains summary '%  <library net\.json> .* (estimated|\+/-[0-9,]+)$'
}

each_virtual_thread_rebuilds_a_thread_local() {
    local classes marker
    classes=$(fixture_classes advice/virtual 21)
    profile "$1" file=:data=virtual.json:app=auto:stacks=32k -XX:TieredStopAtLevel=1 -cp "$classes" Locals
    for marker in supplied initial filled; do
        echo "$(marked_line advice/virtual/Locals.java $marker) thread-local 3000"
    done | sort >expected
    "$JTALLY" findings virtual.json --format json | jq -r '.findings[] | select(.fix) | "\(.line) \(.kind) \(.times)"' | sort >found
    assert_same expected found
    profile "$1" file=:data=pool.json:app=auto:stacks=32k -XX:TieredStopAtLevel=1 -cp "$classes" Locals pool
    assert_lacks <("$JTALLY" findings pool.json) 'virtual thread'
}

# The tool's JVM has no code of the application, and stands for a compiler that runs in only one of the builds.
a_build_tools_jvm_changes_neither_note_nor_check() {
    local java program
    java=$(java_of "$1")
    program=("$java" -XX:TieredStopAtLevel=1 -cp "$(fixture_classes advice/shop)" com.acme.Shop)
    "$JTALLY" record -o old -- "${program[@]}" >/dev/null
    "$JTALLY" record -o new -- sh -c '"$0" -d . "$1" && shift && "$@"' "${java}c" "$FIXTURES/advice/shop/net/json/Json.java" \
        "${program[@]}" >summary
    assert_contains summary '^Note: app=auto chose com.acme'
    assert_lacks summary 'found none'
    assert_status 1 "$JTALLY" check new.json --baseline old.json --max-bytes 2%
    assert_status 0 "$JTALLY" check new.json --baseline old.json --location com.acme --skip-loading --max-bytes 2%
}

for jdk in $(if [[ ${JDKS:-} ]]; then jdks 11; else jdks 11 | tail -n 1; fi); do
    run_test a_frameworks_work_is_grouped_by_library "$jdk"
    run_test advice_is_possible_on_its_line "$jdk"
    run_test the_first_screen_is_ranked_by_what_is_at_stake "$jdk"
    for mode in lines samples; do run_test estimates_get_the_same_advice "$jdk" count=$mode; done
    run_test a_build_tools_jvm_changes_neither_note_nor_check "$jdk"
    ((jdk < 21)) || run_test each_virtual_thread_rebuilds_a_thread_local "$jdk"
done
