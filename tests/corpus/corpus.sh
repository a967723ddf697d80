#!/usr/bin/env bash
# The whole corpus. Prints each part's figures. ONLY=REGEX selects parts, and CHECKS (see lib.sh) checks.
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/corpus/lib.sh"

NEWEST=$(jdks | tail -n 1)

jdk() {
    gather_jdk "$1"
    check_classes "$1"
    if is_wanted agent; then link_under_agent "$1"; fi
}

# jars FILE_OR_FOLDER...
jars() {
    gather_jars "$@"
    echo "$(find classes -type l | wc -l) jars"
    check_classes "$NEWEST"
}

debian() {
    jars /usr/share/java
}

kotlin() {
    jars "$(conda_prefix kotlin kotlin)/libexec/kotlin/lib"
}

spark() {
    jars "$(conda_prefix pyspark pyspark)"/lib/python3*/site-packages/pyspark/jars
}

exec 3>&1
part() {
    "$@" >&3
    rm -rf classes
}

for version in $(jdks); do run_test part jdk "$version"; done
for name in debian kotlin spark; do run_test part $name; done
