#!/usr/bin/env bash
# Adds the methods that a program can inherit from each installed JDK to the rewriter's list. Those of other JDKs stay.
source "$(dirname "$0")/lib.sh"

list=$ROOT/classfile/instrument/inheritable.txt
[[ -n $(jdks) ]] || fail "none of the JDKs ${JDKS:-$SUPPORTED_JDKS} is installed"
for jdk in $(jdks); do
    "$(java_of "$jdk")" -cp "$(fixture_classes inheritable)" ListInheritable >found
    echo "JDK $jdk adds $(LC_ALL=C comm -13 "$list" found | wc -l) methods"
    LC_ALL=C sort --unique --output "$list" "$list" found
done
