# shellcheck shell=bash
# Keeps the Tomcat of tomcat.sh busy from two connections.

request_until_told() {
    until [[ -e load.stop ]]; do
        tomcat_get 200 >>"answers.$1"
    done
}

load_start() {
    rm -f load.stop answers.*
    load_jobs=()
    for client in 1 2; do
        request_until_told "$client" &
        load_jobs+=($!)
    done
    wait_until test -s answers.2
}

# load_stop: fails if any request was lost or answered wrongly. Sets REQUESTS.
load_stop() {
    local job
    touch load.stop
    for job in "${load_jobs[@]}"; do
        wait "$job" || fail "a request was lost"
    done
    REQUESTS=$(cat answers.* | grep -c '^total 5050 ')
    assert_equal "$(cat answers.* | wc -l)" "$REQUESTS" "right answers"
}

# shop_items REPORT
shop_items() {
    objects_of "$1" type "ShopServlet\$Item"
}
