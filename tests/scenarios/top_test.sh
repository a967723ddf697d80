#!/usr/bin/env bash
# jtally top, in a real terminal and without one.
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/driven.sh"

QUICK='prints_tables'

terminal() {
    tmux -u -f /dev/null -S "$PWD/tmux.socket" "$@"
}

# line_matches NUMBER PATTERN
line_matches() {
    terminal capture-pane -p >screen.txt
    sed -n "$1p" screen.txt | grep -Eq -- "$2"
}

# press KEY LINE PATTERN
press() {
    terminal send-keys "$1"
    wait_until line_matches "$2" "$3"
}

sorts_resizes_and_quits() {
    driven_profile ''
    order busy
    # The shell ends with the program, and takes the tmux server with it.
    terminal new-session -d -x 120 -y 20 "stty -g >before; '$JTALLY' top $PID -d 200ms; echo status \$?; stty -g >after
        tail --pid=$PID -s 0.1 -f /dev/null"
    wait_until line_matches 5 'Driven.busyRound:[0-9]+ +Boulder\[\]$'
    press o 5 ' Crumb$'
    press v 4 'OBJ/s▼.*LOCATION *$'
    press v 5 '[0-9kM] +Crumb$'
    press b 5 'Boulder'
    press Down 5 'Crumb'
    press Home 5 'Boulder'
    press r 4 'BYTES/s▲'
    press r 5 'Boulder'
    press v 4 'LOCATION +TYPE'
    press / 3 '^Only what matches: _'
    press Crumq 3 'Crumq_'
    press BSpace 5 ' Crumb$'
    press Enter 3 ' Crum  '
    press / 3 ': _'
    press Enter 3 '^q quit'
    terminal resize-window -x 70 -y 8
    wait_until line_matches 5 ' <.*usyRound:[0-9]+ +Boulder'
    line_matches 1 "^jtally top: process $PID"
    press q 1 '^status 0$'
    wait_until cmp before after
    driven_end
}

prints_tables_without_a_terminal() {
    driven_profile ''
    order items=2000000
    order busy
    "$JTALLY" top "$PID" -n 2 -d 0.3 --sort objects >tables.txt
    assert_equal 2 "$(grep -c '^jtally top' tables.txt)"
    assert_lacks tables.txt $'\e'
    # Its total stands, and in the second table it has no rate.
    assert_contains tables.txt ' 0 +0 +30.5M +2.0M +Driven.makeItems:[0-9]+ +Item$'
    "$JTALLY" top "$PID" -n 1 --filter 'Boulder[]' --by location >filtered.txt
    assert_contains filtered.txt 'Driven.busyRound:[0-9]+$'
    assert_lacks filtered.txt makeItems
    refused "no measure 'cpu'" "$JTALLY" top "$PID" --by cpu
    refused 'takes a time' "$JTALLY" top "$PID" -d never
    "$JTALLY" top "$PID" -d 50ms >endless.txt &
    wait_until test -s endless.txt
    driven_end
    wait $!
}

run_test sorts_resizes_and_quits
run_test prints_tables_without_a_terminal
