#!/usr/bin/env bash
# fuzz.sh SANITIZED_BUILD SECONDS: fuzzes the parser and the rewriter, from small classes of several compilers and ages.
# What it learns, and any input that fails, stays in that build folder.
source "$(dirname "$0")/../lib.sh"

for jar in guava clojure groovy-all scala-library antlr; do
    unzip -q "/usr/share/java/$jar.jar" '*.class' -d "$jar"
    find "$jar" -name '*.class' -size -6k | sort | awk 'NR % 10 != 0' | xargs -d '\n' rm
done
cp -r "$(fixture_classes rewriter/Syntax.java)" syntax
find . -name '*.class' -size +6k -not -path './syntax/*' -delete

mkdir -p "$1/inputs"
"$1/tests/corpus/fuzz" "-max_total_time=$2" -max_len=8192 -timeout=120 -print_final_stats=1 "-artifact_prefix=$1/" \
    "$1/inputs" .
