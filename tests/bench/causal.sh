# shellcheck shell=bash
# Sets each causal prediction beside the gain from really halving that line's time. These variables shorten it:
#
#   SHAPES          the programs of fixtures/causal (single barrier queue lock join socket remote)
#   CAUSAL_SECONDS  the longest that a causal run may take; it ends sooner once its ranking is clear (180)
#   TRUTH_SECONDS   how long the real changes are measured (20)

source "$ROOT/tests/lib/causal.sh"

: "${SHAPES:=single barrier queue lock join socket remote}" "${CAUSAL_SECONDS:=180}" "${TRUTH_SECONDS:=20}"

# measure_shape JDK SHAPE
measure_shape() {
    local table="JDK $1: gain from halving a line's time, in percent" started=$SECONDS took piece real line gain margin
    bottlenecks_start "$1" "$2"
    "$JTALLY" causal --progress "$(bottleneck_line progress)" --scope Bottlenecks --duration "${CAUSAL_SECONDS}s" \
        -o "$2.coz" "$PID" >report.txt 2>progress.txt 7>&- || fail "$(<progress.txt)"
    took=$((SECONDS - started))
    bottlenecks_end
    "$(java_of "$1")" -cp "$(fixture_classes causal)" Bottlenecks "$2" truth "$TRUTH_SECONDS" >real-gains
    while read -r piece real; do
        line=$(bottleneck_line "piece $piece of $2")
        [[ $line != *: ]] || continue
        read -r gain margin < <(predicted report.txt "$line") || fail "no prediction for $line: $(<report.txt)"
        sample "$table" "$2, line $piece" predicted "$gain"
        sample "$table" "$2, line $piece" margin "$margin"
        sample "$table" "$2, line $piece" real "$real"
        sample "$table" "$2, line $piece" "seconds of experiments" "$took"
    done <real-gains
}
