# shellcheck shell=bash
# Assertions for scenarios. Each ends the running test when it does not hold. Patterns are extended regular expressions.

# The shell drops the status of a command substitution that is an argument, so a failure also leaves a file for run_test.
mark_failure() {
    [[ -z ${failure_mark:-} ]] || : >>"$failure_mark"
}

fail() {
    echo "$*" >&2
    mark_failure
    exit 1
}

# assert_equal EXPECTED ACTUAL [WHAT]
assert_equal() {
    [[ $1 == "$2" ]] || fail "${3:-value}: expected '$1', got '$2'"
}

# assert_between LOW HIGH ACTUAL [WHAT]: whole numbers, both ends included.
assert_between() {
    if [[ ! $3 =~ ^-?[0-9]+$ ]] || (($3 < $1 || $3 > $2)); then
        fail "${4:-value}: expected $1 to $2, got '$3'"
    fi
}

# assert_contains FILE PATTERN
assert_contains() {
    grep -Eq -- "$2" "$1" || fail "no '$2' in $1, which starts:"$'\n'"$(head -n 30 "$1")"
}

# assert_lacks FILE PATTERN: the file must exist.
assert_lacks() {
    [[ -e $1 ]] || fail "no file $1"
    ! grep -E -m 5 -- "$2" "$1" || fail "unexpected '$2' in $1"
}

# assert_same EXPECTED_FILE ACTUAL_FILE
assert_same() {
    diff -u -- "$1" "$2" || fail "$2 differs from $1"
}

# assert_status STATUS COMMAND...: leaves the command's output in the files `stdout` and `stderr`.
assert_status() {
    local expected=$1 status=0
    shift
    "$@" >stdout 2>stderr || status=$?
    ((status == expected)) || fail "status $status, expected $expected, from: $*"$'\n'"$(tail -n 20 stdout stderr)"
}

# wait_until COMMAND...: repeats the command until it succeeds, for up to WAIT_SECONDS (60).
wait_until() {
    local deadline=$((SECONDS + ${WAIT_SECONDS:-60}))
    until failure_mark='' "$@" 2>/dev/null; do
        ((SECONDS < deadline)) || fail "gave up waiting for: $*"
        sleep 0.05
    done
}
