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

an_override_in_an_excluded_class() {
    second_round "$DEFAULT_JDK" start "exclude=Overrides\$Excluded" \
        -cp "$(fixture_classes stale_callers/Overrides.java)" Overrides
    assert_marked 1000 "java.util.Collections\$SingletonSet" Overrides.work override
}

for jdk in $(if [[ -n ${EVERY_JDK:-} ]]; then jdks; else echo "$DEFAULT_JDK"; fi); do
    for mode in start attached; do
        run_test methods_inherited_from_internal_packages "$jdk" "$mode"
    done
done
run_test an_override_in_an_excluded_class
