#!/usr/bin/env bash
# The sources depend on one another in one direction only, as docs/architecture.md describes.
source "$(dirname "$0")/../lib.sh"

QUICK='.'

PRODUCT=(agent classfile runtime tools)

# includes TREE: a line "FILE HEADER" for each of the project's own headers that a file of the product includes.
includes() {
    (cd "$1" && grep -r --include='*.[ch]' '^#include ".*\.h"' "${PRODUCT[@]}") | sed -E 's/:#include "(.*)".*/ \1/'
}

# Prints the includes that cross between the top folders in a way that is not allowed.
wrong_crossings() {
    includes "$1" | awk '{ split($1, from, "/"); split($2, to, "/") }
        from[1] != to[1] && !(from[1] ~ /^(agent|tools)$/ && to[1] ~ /^(classfile|runtime)$/)'
    (cd "$1" && grep -rE --include='*.[ch]' '^#include <(jni|jvmti)\.h>' classfile runtime) || true
    (cd "$1" && grep -r --include='*.[ch]' '^#include <zip\.h>' agent classfile runtime) || true
}

# cycles TREE SUFFIX: prints the members of each cycle, among what is left of the paths when SUFFIX is cut off.
cycles() {
    includes "$1" | sed -E "s,$2( |\$),\1,g" | { tsort >/dev/null || true; } 2>&1
}

folder_cycles() {
    cycles "$1" '/[^/ ]*'
}

# Prints where agent/control singles out a collector, by a header or by an option that turns one on.
collectors_named_by_control() {
    (cd "$1" && grep -rE 'agent/collectors/\w+/|_collector\b|options->(causal|cpu_ns|live|stacks_bytes|timeline_ns|operation)\b' \
        agent/control) || true
}

repeated_file_names() {
    (cd "$1" && find "${PRODUCT[@]}" -name '*.c' -printf '%f\n') | sort | uniq -d
}

repeated_struct_names() {
    (cd "$1" && grep -rhoE --include='*.[ch]' '^(static )?(const )?struct \w+ \{' "${PRODUCT[@]}") |
        awk '{ print $(NF - 1) }' | sort | uniq -d
}

the_sources_have_no() {
    assert_equal "" "$("$1" "$ROOT")" "$1"
}

a_faulty_tree_has() {
    mkdir -p agent/control agent/one agent/two classfile runtime tools
    printf '#include "agent/two/b.h"\nstruct same {\n' >agent/one/a.c
    printf '#include "agent/one/a.h"\nstruct same {\n' >agent/two/b.c
    printf '#include "tools/a.h"\n' >runtime/a.c
    printf '#include "agent/collectors/cpu/c.h"\nif (options->live)\n' >agent/control/c.c
    "$1" . >found.txt
    assert_contains found.txt "$2"
}

for fault in wrong_crossings folder_cycles collectors_named_by_control repeated_file_names repeated_struct_names; do
    run_test the_sources_have_no $fault
done
run_test a_faulty_tree_has wrong_crossings '^runtime/a.c tools/a.h$'
run_test a_faulty_tree_has folder_cycles 'agent/two$'
run_test a_faulty_tree_has collectors_named_by_control 'collectors/cpu'
run_test a_faulty_tree_has collectors_named_by_control 'options->live'
run_test a_faulty_tree_has repeated_file_names '^a.c$'
run_test a_faulty_tree_has repeated_struct_names '^same$'
