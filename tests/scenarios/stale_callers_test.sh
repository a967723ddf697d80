#!/usr/bin/env bash
# Ways into library code that no call announces. None may be charged to the line that last stored its number.
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/driven.sh"
source "$ROOT/tests/lib/lines.sh"

# assert_marked OBJECTS TYPE CLASS.METHOD MARK
assert_marked() {
    assert_charged "$1" "$2" "$3:$(marked_line "stale_callers/${3%%[.\$]*}.java" "$4")"
}

methods_inherited_from_internal_packages() {
    local exports=() classes
    (($1 == 8)) || exports=(--add-exports=java.base/sun.{net.www,security.util}"=ALL-UNNAMED")
    classes=$(fixture_classes stale_callers/Heirs.java any -XDignore.symbol.file)
    second_round "$1" "$2" "" "${exports[@]}" -cp "$classes" Heirs
    assert_marked 1000 'boolean[]' Heirs.work instance
    assert_marked 1000 java.lang.String Heirs.work static
    assert_marked 1000 'boolean[]' Heirs.callBack callback
    assert_marked 1000 "java.util.TreeMap\$Entry" Heirs.work outer
}

a_native_method_is_charged_its_calls_of_the_jdk() {
    build_library "$1" stale_callers/upcalls.c libupcalls.so
    second_round "$1" "$2" "" -cp "$(fixture_classes stale_callers/Upcalls.java)" Upcalls "$PWD/libupcalls.so"
    local type
    for type in "java.util.LinkedList\$Node" "java.util.Collections\$SingletonSet" 'long[]'; do
        assert_charged 1000 "$type" "Upcalls\$Native.callJdk:0"
    done
    # These hold the stack trace.
    assert_charged $(($1 == 8 ? 2000 : 1000)) 'short[]' "Upcalls\$Native.refuse:0"
    assert_marked 1000 "java.util.TreeMap\$Entry" Upcalls.work outer
}

sampled_stacks_follow_a_redefined_class() {
    local asm=/usr/share/java/asm.jar line
    printf '%s\n' 'Premain-Class: Redefined' 'Can-Redefine-Classes: true' >manifest
    "$(jdk_home "$1")/bin/jar" cfm redefined.jar manifest
    profile "$1" data=profile.json:stacks=16k -javaagent:redefined.jar \
        -cp "$(fixture_classes stale_callers/Redefined.java any -cp $asm):$asm" Redefined
    "$JTALLY" report profile.json --format collapsed --lines | grep Moved >stacks
    line=$(marked_line stale_callers/Redefined.java moves)
    assert_contains stacks "Moved.call:$line;Redefined.make"
    assert_contains stacks "Moved.call:$((line + 1000));Redefined.make"
}

an_override_in_an_excluded_class() {
    second_round "$DEFAULT_JDK" start "exclude=Overrides\$Excluded" \
        -cp "$(fixture_classes stale_callers/Overrides.java)" Overrides
    assert_marked 1000 "java.util.Collections\$SingletonSet" Overrides.work override
}

for jdk in $(if [[ -n ${EVERY_JDK:-} ]]; then jdks; else echo "$DEFAULT_JDK"; fi); do
    for mode in start attached; do
        run_test methods_inherited_from_internal_packages "$jdk" "$mode"
        run_test a_native_method_is_charged_its_calls_of_the_jdk "$jdk" "$mode"
    done
    ((jdk == 8)) || run_test sampled_stacks_follow_a_redefined_class "$jdk"
done
run_test an_override_in_an_excluded_class
