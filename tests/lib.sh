# shellcheck shell=bash disable=SC2034
# What every scenario sources. A scenario defines functions and hands each to run_test:
#
#     source "$(dirname "$0")/../lib.sh"
#     QUICK='counts_items'
#     counts_items() {
#         profile "$1" threshold=0 -cp "$(fixture_classes items)" Main
#         assert_equal 1000 "$(objects_of aprof.txt type Item)"
#     }
#     for jdk in $(jdks); do run_test counts_items "$jdk"; done
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C.UTF-8
unset JAVA_TOOL_OPTIONS _JAVA_OPTIONS JDK_JAVA_OPTIONS CLASSPATH

ROOT=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
BUILD=$(cd "$ROOT" && realpath -m "${BUILD:-build}")
AGENT=$BUILD/libjtally.so
JTALLY=${JTALLY_WATCHED:-$BUILD/jtally}
FIXTURES=$ROOT/fixtures
SCRATCH=$(mktemp -d "${TMPDIR:-/tmp}/jtally-test.XXXXXX")

# shellcheck source=../tools/setup/jdks.sh
source "$ROOT/tools/setup/jdks.sh"
DEFAULT_JDK=$(default_jdk)

source "$ROOT/tests/lib/assert.sh"
source "$ROOT/tests/lib/java.sh"
source "$ROOT/tests/lib/markers.sh"
source "$ROOT/tests/lib/report.sh"
source "$ROOT/tests/lib/tiers.sh"
source "$ROOT/tests/lib/workloads.sh"

failed_tests=0

kill_background_jobs() {
    local pid
    for pid in $(jobs -p); do
        pkill -KILL -P "$pid" || true
        kill -KILL "$pid" || true
        wait "$pid" || true
    done 2>/dev/null
}

# In a substitution or a pipeline, status 1 is often an answer, as from grep, and a signal is often `head` leaving early.
# 77 is a skip. Any other status means that a file or a program is missing.
note_error() {
    echo "$2: status $1 from: $3" >&2
    (($1 == 1 || $1 == 77 || $1 > 128)) || mark_failure
}

# run_test FUNCTION [ARGUMENT...]: runs it under `set -e` in an empty folder, kills what it left in the background,
# and shows its output only if it fails. ONLY=REGEX selects tests by name and arguments, and so does the scenario's
# QUICK=REGEX for `make test`. tests/run.sh describes SUITE and RESULTS.
run_test() {
    [[ $* =~ ${ONLY:-.} ]] || return 0
    [[ ${SUITE:-} != quick || $* =~ ${QUICK:-^$} ]] || return 0
    if [[ -n ${RESULTS:-} ]] && grep -Fxqs "passed	$BUILD	${0##*/}	$*" "$RESULTS"; then
        echo "passed earlier - $*"
        return
    fi
    local folder status
    folder=$(mktemp -d "$SCRATCH/XXXXXX")
    set +e
    (
        set -eE
        failure_mark=$folder.failed
        trap 'note_error $? "${BASH_SOURCE[0]##*/}:$LINENO" "$BASH_COMMAND"' ERR
        trap kill_background_jobs EXIT
        cd "$folder"
        "$@"
    ) >"$folder.log" 2>&1 </dev/null
    status=$?
    set -e
    if [[ $status == 0 && ! -e $folder.failed ]]; then
        echo "ok - $*"
    elif [[ -f $folder.skipped && ! -e $folder.failed ]]; then
        echo "skipped - $*: $(<"$folder.skipped")"
    else
        echo "FAILED - $*"
        tail -n 60 "$folder.log" | sed 's/^/    /'
        failed_tests=$((failed_tests + 1))
    fi
}

# skip REASON: ends the running test as neither passed nor failed. CI allows only those in .ci/expected-skips.txt.
skip() {
    echo "$*" >"$folder.skipped"
    exit 77
}

# KEEP=1 leaves the tests' folders in place.
finish_scenario() {
    local status=$?
    kill_background_jobs
    if [[ -n ${KEEP:-} ]]; then echo "Kept $SCRATCH"; else rm -rf "$SCRATCH"; fi
    exit $((status ? status : failed_tests > 0))
}
trap finish_scenario EXIT
cd "$SCRATCH"
