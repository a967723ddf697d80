# shellcheck shell=bash disable=SC2154
# Runs `jtally record` on fixtures/driven. Source this after driven.sh.

items_in() {
    jq '[.rows[] | select(.type == "Item").objects] | add // 0' "$1"
}

# assert_recorded NAME ITEMS SUMMARY_FILE
assert_recorded() {
    assert_equal "$2" "$(items_in "$1.json")" items
    assert_contains "$1.html" '</html>'
    assert_contains "$3" "^Profile: $1.json   Page: $1.html$"
    assert_equal '' "$(find . -name 'jtally-*' -o -name 'aprof*')" "other files"
}

# start_recording ARGUMENT...: records in the background, and returns once the window has begun. Sets RECORDER.
start_recording() {
    rm -f messages
    "$JTALLY" record "$@" >summary 2>messages {driven_input}>&- &
    RECORDER=$!
    wait_until grep -q 'Recording' messages
}

await_recording() {
    wait "$RECORDER" || fail "record ended with status $?: $(cat messages)"
}

interrupt_recording() {
    kill -INT "$RECORDER"
    await_recording
}
