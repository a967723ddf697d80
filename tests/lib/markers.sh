# shellcheck shell=bash
# Finds a fixture's lines by their comments, so that editing the fixture breaks no test.

# marked_line FIXTURE MARK: the number of the line that has the comment `line: MARK`.
marked_line() {
    grep -nE "line: $2( |\$)" "$FIXTURES/$1" | cut -d: -f1 | grep . || fail "no line marked $2 in $1"
}

# marked_lines FIXTURE MARK: a pattern for the number of any line that has this comment.
marked_lines() {
    echo "($(marked_line "$@" | paste -sd '|'))"
}
