# shellcheck shell=bash
# Runs fixtures/causal. Source this after lib.sh.

# bottleneck_line MARK: the line of Bottlenecks.java that ends in this comment, as reports name it.
bottleneck_line() {
    echo "Bottlenecks:$(grep -n "// $1\$" "$FIXTURES/causal/Bottlenecks.java" | cut -d: -f1)"
}

# bottlenecks_start JDK SHAPE [JVM_ARGUMENT...]: sets PID. It works until bottlenecks_end.
bottlenecks_start() {
    local classes
    classes=$(fixture_classes causal)
    rm -f input && mkfifo input
    : >output
    "$(java_of "$1")" "${@:3}" -cp "$classes" Bottlenecks "$2" <input >output 2>errors &
    PID=$!
    exec 7>input
    wait_until grep -q ready output
}

bottlenecks_end() {
    exec 7>&-
    wait "$PID"
}

# predicted REPORT LINE: its gain and margin, in percent.
predicted() {
    awk -v line="$2" '$NF == line && $1 ~ /%$/ { print $1 + 0, $2 + 0; exit }' "$1"
}
