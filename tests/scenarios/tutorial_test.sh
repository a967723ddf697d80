#!/usr/bin/env bash
# The tutorial's way from a running Tomcat, Jackson and H2 service to its own lines, and to a fix in bytes per request.
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/lib/service.sh"

REQUESTS=1000

# record_requests NAME [OPTION...]
record_requests() {
    local recorder
    "$JTALLY" record "$TOMCAT_PID" -o "$@" >"$1.summary" 2>"$1.messages" &
    recorder=$!
    WAIT_SECONDS=300 wait_until grep -q Recording "$1.messages"
    service_get $REQUESTS >"$1.answers"
    kill -INT $recorder
    wait $recorder
}

start_warm_service() {
    service_start 17 -XX:TieredStopAtLevel=1 -XX:+UseSerialGC "$@"
    service_get 20 >/dev/null
}

# The request threads cannot have allocated more than all threads did, and no other thread runs the service's code.
assert_own_lines_get_the_bytes() {
    local own all
    own=$(jq '[.rows[] | select((.caller // .site) | startswith("com.acme.")) | select(.caller_line // .line).bytes] | add' "$1")
    all=$(jq '[.totals.bytes, .run.jvm_bytes] | max' "$1")
    assert_between 951 1000 $((1000 * own / all)) "thousandths of the bytes on the service's own lines"
}

# A location that dominates is no cause, and may come first. It must be a planted line all the same.
assert_planted_lines_lead_the_findings() {
    local planted
    service_planted >planted
    planted=$(wc -l <planted)
    "$JTALLY" findings "$1.json" --format json |
        jq -r '.findings[] | "\(.method | sub("\\.[^.]*$"; "")) \(.line) \(.kind)"' >found
    assert_same planted <(grep -v ' dominant$' found | head -n "$planted" | sort)
    assert_contains planted "^$(head -n 1 found | cut -d' ' -f1,2) "
    assert_same <(cut -d' ' -f2 planted | sort) \
        <(sed -n '/^Findings/,$ s/^  [A-Z].*:\([0-9]*\)\(  (estimated)\)\?$/\1/p' "$1.summary" | head -n "$planted" | sort)
}

from_a_running_service_to_a_fix() {
    local before after
    start_warm_service
    record_requests plain
    assert_equal lines "$(jq -r .run.count plain.json)"
    assert_own_lines_get_the_bytes plain.json
    assert_planted_lines_lead_the_findings plain
    record_requests before "operation=$SERVICE_OPERATION"
    tomcat_stop
    assert_contains before.summary "^Operation $SERVICE_OPERATION: 1,000 calls"

    start_warm_service -Dshop.fixed=true
    record_requests after "operation=$SERVICE_OPERATION"
    tomcat_stop
    assert_same before.answers after.answers

    "$JTALLY" diff before.json after.json --per "$SERVICE_OPERATION" >change
    read -r before after < <(tr -d , <change | sed -En 's/^Bytes +([0-9]+)[.0-9]* -> ([0-9]+).*/\1 \2/p')
    assert_between $(($(jq .totals.bytes before.json) / REQUESTS)) $(($(jq .totals.bytes before.json) / REQUESTS + 1)) "$before"
    assert_between 1000 $((before / 5)) "$after" "bytes per request after the fix"
    local buffer
    buffer=$(grep -n '// planted: buffer' "$FIXTURES/service/com/acme/shop/Receipts.java" | cut -d: -f1)
    assert_contains change "^went +-16,4[0-9.]+ .* com.acme.shop.Receipts.printWastefully:$buffer +char\[\]"
    assert_status 0 "$JTALLY" check after.json --per "$SERVICE_OPERATION" --max-bytes 16k
    assert_status 1 "$JTALLY" check before.json --per "$SERVICE_OPERATION" --max-bytes 16k
}

if jdk_home 17 >/dev/null; then run_test from_a_running_service_to_a_fix; else run_test skip 'the service needs JDK 17'; fi
