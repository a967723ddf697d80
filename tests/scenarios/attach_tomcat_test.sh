#!/usr/bin/env bash
# A loaded Tomcat is attached to, watched, dumped and stopped without losing a request.
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/tomcat.sh"
source "$ROOT/tests/tomcat_load.sh"

loses_no_request() {
    (($1 >= 11)) || skip 'Tomcat 10 needs JDK 11'
    tomcat_start "$1"
    load_start
    "$JTALLY" attach "$TOMCAT_PID" time=1s
    "$JTALLY" top "$TOMCAT_PID" -n 2 -d 500ms >top.txt
    "$JTALLY" dump "$TOMCAT_PID" >dump.txt
    "$JTALLY" stop "$TOMCAT_PID"
    load_stop
    assert_contains top.txt 'ShopServlet.doGet:[0-9]+ +ShopServlet.Item'
    assert_between 100 "$(shop_items aprof.txt)" "$(SECTION=DUMP shop_items dump.txt)" "items in the dump"

    "$JTALLY" attach "$TOMCAT_PID" threshold=0
    tomcat_get 30 >/dev/null
    tomcat_stop
    assert_equal 3000 "$(shop_items aprof.txt)"
}

run_test loses_no_request "$DEFAULT_JDK"
