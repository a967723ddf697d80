# shellcheck shell=bash
# Compares what a program allocates under the interpreter, C1 and C2.

# tier_flags TIER: makes the JVM wait for that compiler, and call it early.
tier_flags() {
    case $1 in
    interpreter) echo -Xint ;;
    c1) echo -Xbatch -XX:TieredStopAtLevel=1 ;;
    c2) echo -Xbatch -XX:-TieredCompilation -XX:CompileThreshold=2000 ;;
    esac
}

# charged_rows PROFILE REGEX: every detail of the rows that are charged to a matching method, in a fixed order.
# Class loading is left out, since it depends on what was loaded before.
charged_rows() {
    jq -r --arg wanted "$2" '.rows[] | select(.caller // .site | test($wanted))
        | select(.via != "java.lang.ClassLoader.loadClass")
        | [.caller, .caller_line, .via, .site, .line, .type, .objects, .bytes] | @tsv' "$1" | sort
}
