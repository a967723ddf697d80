#!/usr/bin/env bash
# The quick part of `make corpus`.
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/corpus/lib.sh"

breaks_no_class_of_some_libraries() {
    gather_jars /usr/share/java/{asm,antlr,clojure}.jar
    cp "$(fixture_classes rewriter/Syntax.java)"/* classes
    check_classes "$DEFAULT_JDK"
}

run_test breaks_no_class_of_some_libraries
