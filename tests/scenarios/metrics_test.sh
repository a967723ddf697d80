#!/usr/bin/env bash
# The totals for Prometheus, in a file and on the port.
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/driven.sh"

PATH=$CACHE/unpacked/prometheus/usr/bin:$PATH
ITEMS='jtally_location_objects_total{location="Driven.makeItems"}'

# Prints a port that a program of ours has just held.
free_port() {
    driven_start "$DEFAULT_JDK" -XX:TieredStopAtLevel=1
    order listen
    driven_end
    awk '$1 == "port" { print $2 }' driven.out
}

start_with_metrics() {
    PORT=$(free_port)
    driven_profile "port=$PORT:metrics.file=jtally.prom:operation=Driven.makeItems"
    order items=1
    order items=99999
}

# figure FILE SERIES
figure() {
    SERIES=$2 awk '$1 == ENVIRON["SERIES"] { print $2 }' "$1"
}

the_port_and_the_file_give_exact_counters() {
    start_with_metrics
    curl --silent --fail --noproxy '*' "http://127.0.0.1:$PORT/metrics" >scraped
    promtool check metrics <scraped
    assert_equal 2 "$(figure scraped 'jtally_operation_calls_total{operation="Driven.makeItems"}')"
    assert_between 100000 100500 "$(figure scraped "$ITEMS")" "items, and what loading their class takes"
    assert_equal 404 "$(curl --silent --noproxy '*' --write-out '%{http_code}' "http://127.0.0.1:$PORT/metricsx")"
    curl --silent --fail --head --max-time 20 --noproxy '*' "http://127.0.0.1:$PORT/metrics" >head.txt
    assert_contains head.txt '^Content-Length: [1-9]'
    assert_equal 405 "$(curl --silent --max-time 20 --noproxy '*' --data a --write-out '%{http_code}' "http://127.0.0.1:$PORT/metrics")"
    order items=500
    driven_end
    promtool check metrics <jtally.prom
    assert_equal $(($(figure scraped "$ITEMS") + 500)) "$(figure jtally.prom "$ITEMS")"
    assert_equal "$(total_bytes aprof.txt)" "$(figure jtally.prom jtally_allocated_bytes_total)"
}

prometheus_has_two_calls() {
    curl --silent --noproxy '*' "http://127.0.0.1:$1/api/v1/query?query=jtally_operation_calls_total" |
        jq --exit-status '.data.result[0].value[1] == "2"'
}

a_real_prometheus_scrapes_the_port() {
    local own_port
    own_port=$(free_port)
    start_with_metrics
    echo "scrape_configs: [{job_name: jtally, scrape_interval: 1s, static_configs: [{targets: ['127.0.0.1:$PORT']}]}]" \
        >prometheus.yml
    prometheus --config.file=prometheus.yml --storage.tsdb.path=storage "--web.listen-address=127.0.0.1:$own_port" &
    wait_until prometheus_has_two_calls "$own_port"
    driven_end
}

run_test the_port_and_the_file_give_exact_counters
run_test a_real_prometheus_scrapes_the_port
