# shellcheck shell=bash
# Checks for the programs of fixtures/live, shared by the scenario and the long matrix. Source this after lib.sh.

# collectors_of JDK: the garbage collectors that this JVM has, of the five that +live supports.
collectors_of() {
    local collector
    for collector in Serial Parallel G1 Z Shenandoah; do
        if "$(java_of "$1")" -XX:+UnlockExperimentalVMOptions "-XX:+Use${collector}GC" -Xmx32m -version &>/dev/null; then
            echo "$collector"
        fi
    done
}

# run_live JDK COLLECTOR JAVA_ARGUMENT...: leaves the profile in live.json and the output in live.out.
run_live() {
    profile "$1" "+live:file=:data=live.json${LIVE_OPTIONS:+:$LIVE_OPTIONS}" -XX:+UnlockExperimentalVMOptions \
        "-XX:+Use$2GC" -cp "$(fixture_classes live)" "${@:3}" >live.out
}

# found KIND [PROFILE]: the methods that have a finding of this kind, on one line.
found() {
    "$JTALLY" findings "${2:-live.json}" --format json |
        jq -r --arg kind "$1" '[.findings[] | select(.kind == $kind) | .method] | unique | join(" ")'
}

# finding_member KIND METHOD MEMBER
finding_member() {
    "$JTALLY" findings live.json --format json |
        jq -r --arg kind "$1" --arg method "$2" --arg member "$3" \
            'first(.findings[] | select(.kind == $kind and .method == $method) | .[$member])'
}

# The truth is in live.out. A finding of kind `retained` gives the live bytes, and one of kind `leak` what has leaked.
assert_size_within_a_fifth() {
    local truth
    truth=$(awk -v method="$2" '$1 == "truth" && $2 == method { print $3 }' live.out)
    assert_between $((truth * 4 / 5)) $((truth * 6 / 5)) "$(finding_member "$1" "Leak.$2" bytes)" "bytes of $2"
}

assert_leak_and_table() {
    assert_equal Leak.slowLeak "$(found leak)" leaks
    assert_size_within_a_fifth leak slowLeak
    assert_size_within_a_fifth retained startupTable
}

assert_every_suspect_judged() {
    local leaks=(Suspects.leak{Late,Listeners,NowAndThen,OneArray,Sessions,ThreadLocal})
    assert_equal "${leaks[*]}" "$(found leak)" leaks
}

assert_hard_cases_judged() {
    assert_equal 'HardCases.accept HardCases.login HardCases.open HardCases.remember' "$(found leak)" leaks
    assert_equal 'HardCases.render' "$(found soft-cache)" "soft caches"
    assert_equal 4 "$("$JTALLY" findings live.json --format json | jq '[.findings[] | select(.kind == "leak")] | length')" \
        "findings for the four leaks"
    assert_contains <(finding_member leak HardCases.accept fix) 'make its consumer faster'
    assert_contains <(finding_member leak HardCases.login summary) 'kept with these, from HardCases.Session\.<init>:'
    assert_equal null "$(finding_member soft-cache HardCases.render seconds_until_full)" "forecast for the soft cache"
}

# A line for each leak that is planted in the service, as `LINE FIELD`.
planted_leaks() {
    grep -n '// leaks: ' "$FIXTURES/service/com/acme/shop/Prices.java" | sed -E 's|:.*// leaks: | |'
}

# serve_and_dump JDK REQUESTS JVM_ARGUMENT...: loads the service under +live, collects its heap, and leaves it running
# with its profile in live.json. It needs service.sh.
serve_and_dump() {
    service_start "$1" "-agentpath:$AGENT=+live:file=" -Xmx256m -Dshop.fixed=true "${@:3}"
    service_get "$2" >/dev/null
    "$(jdk_home "$1")/bin/jcmd" "$TOMCAT_PID" GC.run >/dev/null
    "$JTALLY" dump "$TOMCAT_PID" --json -o live.json
}

assert_planted_leaks_and_holders() {
    local line field
    "$JTALLY" findings live.json --format json |
        jq -r '.findings[] | select(.kind == "leak") | "\(.method):\(.line)"' >leaks.txt
    assert_equal '' "$(grep -v '^com\.acme\.shop\.Prices\.' leaks.txt || true)" "leaks that were not planted"
    while read -r line field; do
        assert_contains leaks.txt ":$line\$"
        "$JTALLY" holders "$TOMCAT_PID" --location "Prices.*:$line\$" >holders.txt
        assert_contains holders.txt "field com\.acme\.shop\.$field\$"
    done < <(planted_leaks)
}
