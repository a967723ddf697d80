#!/usr/bin/env bash
# The rewriter's speed on one JDK's classes and Debian's jars.
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/corpus/lib.sh"

gather_jdk "$DEFAULT_JDK"
gather_jars /usr/share/java
"$BUILD/tests/corpus/throughput" classes
