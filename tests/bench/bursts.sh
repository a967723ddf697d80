# shellcheck shell=bash
# How sharply each period shows a burst of one millisecond, as `jtally findings` reports it.

# shellcheck disable=SC2016
measure_bursts() {
    local table="Twenty bursts of 1 ms on JDK $1, as the timeline shows them" period
    for period in 10us 50us 200us 1ms; do
        "$(java_of "$1")" "${FIXED_HEAP[@]}" "-agentpath:$AGENT=file=:data=profile.json:timeline=$period" \
            -cp "$(bench_classes "$1" ShortBursts)" ShortBursts >planted
        "$JTALLY" findings profile.json --format json >findings.json
        jq -r --slurpfile times planted '
            .timeline as $timeline
            | [.findings[] | select(.kind == "burst" and .method == "ShortBursts.burst")] as $bursts
            | [range(0; $times | length; 2) as $i
                | ($times[$i:$i + 2] | map((. - $timeline.origin_us) * 1000)) as [$from, $to]
                | first($bursts[] | select(.start_ns < $to and .end_ns > $from)) + {$from, $to}] as $found
            | ["period achieved, us", $timeline.achieved_period_ns / 1000],
              ["readings merged, %", $timeline.merged_share * 100],
              ["bursts named", ($found | length)],
              ($found[] | ["length shown, us", (.end_ns - .start_ns) / 1000],
                          ["start off by, us", (.start_ns - .from | fabs) / 1000],
                          ["end off by, us", (.end_ns - .to | fabs) / 1000])
            | @tsv' findings.json |
            while IFS=$'\t' read -r row value; do sample "$table" "$row" "timeline=$period" "$value"; done
    done
}
