#!/usr/bin/env bash
# Sets each causal prediction beside the gain from really halving that line's time.
# CAUSAL_SECONDS (180) limits each run, TRUTH_SECONDS (20) is for the real changes, and SHAPES and JDKS choose what runs.
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/lib/causal.sh"

compare() {
    local jdk=$1 shape=$2 started=$SECONDS piece real line gain margin
    rm -f run.coz
    bottlenecks_start "$jdk" "$shape"
    "$JTALLY" causal --progress "$(bottleneck_line progress)" --scope Bottlenecks --duration "${CAUSAL_SECONDS:-180}s" \
        -o run.coz "$PID" >report.txt 2>progress.txt || fail "$(<progress.txt)"
    local took=$((SECONDS - started))
    bottlenecks_end
    while read -r piece real; do
        line=$(bottleneck_line "piece $piece of $shape" || true)
        [[ $line != *: ]] || continue
        read -r gain margin < <(predicted report.txt "$line") || gain='?' margin='?'
        echo "| $jdk | $shape | $took s | $piece | $gain ± $margin | $real |"
    done < <("$(java_of "$jdk")" -cp "$(fixture_classes causal)" Bottlenecks "$shape" truth "${TRUTH_SECONDS:-20}")
}

echo '| JDK | Program | Run | Line | Predicted gain, % | Real gain, % |'
echo '|---|---|---|---|---|---|'
for jdk in ${JDKS:-$DEFAULT_JDK}; do
    for shape in ${SHAPES:-single barrier queue lock join socket}; do compare "$jdk" "$shape"; done
done
