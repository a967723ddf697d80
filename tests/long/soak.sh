#!/usr/bin/env bash
# A loaded Tomcat with one-second dumps and every collector on, for SOAK_MINUTES; then causal runs, and SOAK_KILLS kills.
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/tomcat.sh"
source "$ROOT/tests/tomcat_load.sh"
source "$ROOT/tests/driven.sh"

OPTIONS=time=1s:threshold=0:data=profile.json:stacks=auto:timeline=10ms:+threads:+live:cpu=10ms:counters=page-faults
OPTIONS+=:wall=10ms:+offheap:+native:app=auto:operation=ShopServlet.doGet:metrics.file=metrics.prom
# A heap that is resident from the start leaves only native memory to grow.
HEAP=(-Xms256m -Xmx256m -XX:+AlwaysPreTouch)
ALLOWED_GROWTH_KB=16384
exec 3>&1

# The largest of each stretch is compared, since a report's memory comes and goes.
peak_resident_kb() {
    local until=$((SECONDS + $1))
    while ((SECONDS < until)); do
        resident_kb "$TOMCAT_PID"
        sleep 0.2
    done | sort -n | tail -n 1
}

loses_nothing_and_does_not_grow() {
    local third=$((${SOAK_MINUTES:-30} * 20)) warming middle last
    tomcat_start "$DEFAULT_JDK" "${HEAP[@]}" "-agentpath:$AGENT=$OPTIONS"
    load_start
    warming=$(peak_resident_kb "$third")
    middle=$(peak_resident_kb "$third")
    last=$(peak_resident_kb "$third")
    load_stop
    tomcat_stop
    echo "$REQUESTS requests; peak resident KB in each third: $warming, $middle, $last" >&3
    assert_equal $((REQUESTS * 100)) "$(shop_items aprof.txt)"
    assert_equal "$REQUESTS" "$(sed -n 's/^jtally_operation_calls_total{.*} //p' metrics.prom)" "calls of the operation"
    assert_between 0 $((middle + ALLOWED_GROWTH_KB)) "$last" "resident KB"
    "$JTALLY" findings profile.json --format json >findings.json
    assert_equal 0 "$(jq '[.findings[] | select(.kind == "leak")] | length' findings.json)" "leaks found"
}

# Experiments delay threads on purpose, so they get a run of their own.
loses_nothing_during_or_after_causal_runs() {
    tomcat_start "$1"
    load_start
    for _ in 1 2; do
        "$JTALLY" causal --operation ShopServlet.doGet --scope org.apache --duration 25s "$TOMCAT_PID" >report.txt
        sleep 3
    done
    load_stop
    tomcat_stop
    assert_contains profile.coz '^experiment.*speedup=0.50'
    echo "$REQUESTS requests around $(grep -c ^experiment profile.coz) experiments on JDK $1" >&3
}

# Reports come back to back here, so that most kills land in the middle of one.
files_are_whole_after_sigkill() {
    tomcat_start "$DEFAULT_JDK" "-agentpath:$AGENT=$OPTIONS:time=1ms"
    # The kill cuts a request short, so this load ends at its first failure.
    while tomcat_get 200 >/dev/null; do :; done &
    wait_until grep -q '^ShopServlet.Item' aprof.txt
    sleep "$((RANDOM % 2)).$RANDOM"
    kill -KILL "$TOMCAT_PID"
    wait || true
    "$JTALLY" report profile.json --threshold 0 >from-profile.txt
    jq -e . profile.json >/dev/null
    assert_between 100 1000000000000 "$(shop_items from-profile.txt)" "items in the profile"
    # The type view comes last, and adds up to the heading only if it is all there.
    assert_equal "$(total_objects aprof.txt)" \
        "$(report_rows aprof.txt | awk -F '\t' '$3 == "type" && NF == 4 { sum += $2 } END { printf "%.0f", sum }')"
}

run_test loses_nothing_and_does_not_grow
for jdk in $(JDKS="17 25" jdks); do run_test loses_nothing_during_or_after_causal_runs "$jdk"; done
for ((round = 1; round <= ${SOAK_KILLS:-20}; round++)); do run_test files_are_whole_after_sigkill "$round"; done
