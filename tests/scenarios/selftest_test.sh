#!/usr/bin/env bash
# `jtally selftest` passes on each JDK, and fails when the counting is wrong.
source "$(dirname "$0")/../lib.sh"

QUICK='^passes'

JAVA=$(java_of "$DEFAULT_JDK")

passes() {
    mkdir temporary
    TMPDIR=$PWD/temporary JAVA_HOME=$(jdk_home "$1") assert_status 0 "$JTALLY" selftest
    assert_contains stdout "^Checking $(java_of "$1")"
    assert_contains stdout '^ok +new +68,000 +68,000 +[0-9,]+ +[0-9,]+ '
    assert_contains stdout '^All 34 counts are exact'
    assert_equal "stderr stdout temporary" "$(find . -mindepth 1 -printf '%P\n' | sort | xargs)" "files left"
}

# java_with SCRIPT: makes ./java, which runs the script and then the real JVM.
java_with() {
    printf '#!/usr/bin/env bash\n%s\nexec "%s" "$@"\n' "$1" "$JAVA" >java
    chmod +x java
}

fails_when_a_class_goes_uncounted() {
    # shellcheck disable=SC2016
    java_with 'set -- "${@/libjtally.so=/libjtally.so=exclude=java.util.HashMap:}"'
    assert_status 1 "$JTALLY" selftest --java ./java new caller-deep
    assert_contains stdout '^ok +new '
    assert_contains stdout '^WRONG +caller-deep +34,000 +0 '
    assert_contains stdout '^1 of 2 counts'
}

fails_when_only_bytes_are_wrong() {
    java_with "\"$JAVA\" \"\$@\" | awk '/^expect/ { \$NF += 8 } 1'; exit"
    assert_status 1 "$JTALLY" selftest --java ./java new
    assert_contains stdout '^WRONG +new +68,000 +68,000 '
}

fails_when_the_jvm_dies_or_checks_nothing() {
    java_with 'exit 134'
    assert_status 1 "$JTALLY" selftest --java ./java
    assert_contains stderr 'status 134'
    java_with 'exit 0'
    assert_status 1 "$JTALLY" selftest --java ./java
}

calls_a_shim_by_its_own_name() {
    # shellcheck disable=SC2016
    java_with '[[ $0 == */java ]] || exit 9'
    mv java manager
    ln -s manager java
    assert_status 0 "$JTALLY" selftest --java ./java new
}

refuses_bad_usage() {
    assert_status 2 "$JTALLY" selftest --java "$JAVA" boxng
    assert_contains stderr "'boxng'.* boxing,"
    assert_status 2 "$JTALLY" selftest --java ./absent
    assert_contains stderr 'absent'
}

follows_the_jvm_flags_but_no_config_file() {
    echo -size >aprof.config
    JAVA_TOOL_OPTIONS="-XX:ObjectAlignmentInBytes=32" assert_status 0 "$JTALLY" selftest --java "$JAVA" NEW
    assert_contains stdout '^ok +new +68,000 +68,000 +2,176,000 +2,176,000 '
}

needs_only_a_runtime_on_the_path() {
    ((DEFAULT_JDK > 8)) || skip "JDK 8 has no jlink"
    "$(jdk_home "$DEFAULT_JDK")/bin/jlink" --add-modules java.instrument --output runtime
    assert_status 0 env -u JAVA_HOME "PATH=$PWD/runtime/bin" "$JTALLY" selftest all
}

for jdk in $(jdks); do run_test passes "$jdk"; done
run_test fails_when_a_class_goes_uncounted
run_test fails_when_only_bytes_are_wrong
run_test fails_when_the_jvm_dies_or_checks_nothing
run_test calls_a_shim_by_its_own_name
run_test refuses_bad_usage
run_test follows_the_jvm_flags_but_no_config_file
run_test needs_only_a_runtime_on_the_path
