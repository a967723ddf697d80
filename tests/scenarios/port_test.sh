#!/usr/bin/env bash
# The port that `port=` opens, and `jtally dump` as its client.
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/driven.sh"

QUICK='serves_dump_and_bye'

# Sets PORT to one that a program of ours holds.
hold_port() {
    driven_start "$DEFAULT_JDK"
    order listen
    PORT=$(awk '$1 == "port" { print $2 }' driven.out)
}

serve_port() {
    hold_port
    driven_end
    driven_profile "port=$PORT:threshold=0:$1"
    order items=100000
}

# converse TEXT: prints all that the agent answers.
converse() {
    local connection
    exec {connection}<>"/dev/tcp/127.0.0.1/$PORT"
    printf '%b' "$1" >&"$connection"
    timeout 20 cat <&"$connection"
    exec {connection}>&-
}

serves_dump_and_bye() {
    local address
    serve_port time=0
    for address in "localhost:$PORT" "127.0.0.1:$PORT" "$PORT"; do
        "$JTALLY" dump "$address" >dump.txt
        assert_equal 100000 "$(SECTION=DUMP objects_of dump.txt type Item)"
    done
    assert_lacks dump.txt '^####'
    assert_contains dump.txt 'more below threshold'
    converse 'hello\n\n  dump \r\nBYE\r\n' >dump.txt
    assert_equal 100000 "$(SECTION=DUMP objects_of dump.txt type Item)"
    converse 'Bye\r\n' >nothing.txt
    assert_lacks nothing.txt .
    assert_equal 0100007F "$(awk -v port="$(printf %04X "$PORT")" \
        '$4 == "0A" && split($2, local, ":") && local[2] == port { print local[1] }' /proc/net/tcp*)" "listening address"
    driven_end
    assert_equal 100000 "$(SECTION=LAST objects_of aprof.txt type Item)"
    refused 'cannot connect to port' "$JTALLY" dump "localhost:$PORT"
}

bad_clients_hold_up_nobody() {
    local connection count
    serve_port time=50ms
    for ((count = 0; count < 100; count++)); do
        exec {connection}<>"/dev/tcp/127.0.0.1/$PORT"
        ((count % 2)) || printf DU >&"$connection"
    done
    yes >"/dev/tcp/127.0.0.1/$PORT" &
    cat /dev/zero >"/dev/tcp/127.0.0.1/$PORT" &
    echo DUMP >"/dev/tcp/127.0.0.1/$PORT"
    order items=5
    timeout 20 "$JTALLY" dump "localhost:$PORT" >dump.txt
    assert_equal 100005 "$(SECTION=DUMP objects_of dump.txt type Item)"
    wait_until has_items aprof.txt 100005
    driven_end
}

a_port_in_use_is_refused() {
    hold_port
    assert_status 1 drive "port=$PORT" serve
    assert_lacks stdout .
    assert_contains stderr "cannot listen on port $PORT.*in use"
    refused "cannot listen on port $PORT.*in use" "$JTALLY" attach "$PID" "port=$PORT"
    refused 'is not a jtally agent' "$JTALLY" dump "localhost:$PORT"
    refused 'not a port number' "$JTALLY" dump localhost:70000
    driven_end
}

# an_answer_cut_short_is_refused OPTIONS
an_answer_cut_short_is_refused() {
    serve_port "time=0:$1"
    "$JTALLY" dump "localhost:$PORT" >whole.txt
    driven_end
    head -c $(($(wc -c <whole.txt) / 2)) whole.txt >half.txt
    socat -d -d "TCP-LISTEN:$PORT,bind=127.0.0.1,reuseaddr" 'SYSTEM:read -r _; cat half.txt' 2>socat.log &
    wait_until grep -q listening socat.log
    refused 'truncated' "$JTALLY" dump "localhost:$PORT"
}

stop_frees_the_port() {
    hold_port
    driven_end
    driven_start "$DEFAULT_JDK"
    for _ in 1 2; do
        "$JTALLY" attach "$PID" "port=$PORT"
        order items=50000
        "$JTALLY" dump "localhost:$PORT" >dump.txt
        assert_equal 50000 "$(SECTION=DUMP objects_of dump.txt type Item)"
        "$JTALLY" stop "$PID"
    done
    driven_end
}

run_test serves_dump_and_bye
run_test bad_clients_hold_up_nobody
run_test a_port_in_use_is_refused
run_test an_answer_cut_short_is_refused +lines:+threads:histogram=4,16
run_test an_answer_cut_short_is_refused -size
run_test stop_frees_the_port
