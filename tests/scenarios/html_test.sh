#!/usr/bin/env bash
# The HTML report, worked in headless Chromium and Firefox by the checks of tests/browser.
# shellcheck disable=SC2016
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/lib/browser.sh"
source "$ROOT/tests/lib/service.sh"

PROFILE=$FIXTURES/profiles/v1-timeline.json

the_page_works() {
    "$JTALLY" report "$PROFILE" --format html -o page.html
    assert_lacks page.html '(src|href)=|url\(|https?:'
    check_page "$1" flame tables timeline themes oneSelectionAppliesToEveryPart aBadRangeShowsNoFigures \
        callersAndCallees whatWasNotRecordedNamesItsOption backAndForwardApplyWhatTheControlsShow \
        theZoomOutlastsOtherChoices theKeyboardWorksTheGraph aFindingLeadsToItsFrames allTextHasContrast \
        noButtonDropsTheFocus callersFollowTheSelection eachSearchHasItsOwnEntryInTheHistory \
        theKeyboardJumpsBetweenPartsAndStaysInSight
}

a_link_opens_the_whole_view() {
    "$JTALLY" report "$PROFILE" --format html -o page.html
    ADDRESS='type=byte%5B%5D&to=3&bottomUp=true&grouping=Methods&totalsOrder=%2BMethod&theme=dark' \
        check_page "$1" aLinkOpensTheWholeView
}

# collapsed_sum PATTERN REPORT_FLAG...: of the stacks of merged.json that match.
collapsed_sum() {
    "$JTALLY" report merged.json --format collapsed "${@:2}" | awk -v wanted="$1" '
        $0 ~ wanted { sum += $NF } END { printf "%.0f\n", sum }'
}

# selection_of GROUPING FLAG NAME
selection_of() {
    jq -n --arg grouping "$1" --arg name "$3" "{\$grouping, \$name, bytes: $(collapsed_sum . "$2" "^\\Q$3\\E\$"),
        objects: $(collapsed_sum . "$2" "^\\Q$3\\E\$" --by objects)}"
}

# Two runs of a real program, merged, so that there are threads, processes, stacks and a timeline.
each_kind_of_selection_agrees_with_the_commands() {
    local caller=com.sun.tools.javap.JavapTask.run run browser
    for run in 1 2; do
        "$(java_of "$DEFAULT_JDK")p" "-J-agentpath:$AGENT=data=$run.json:+threads:stacks=8k:timeline=10ms" \
            -c -p java.util.HashMap >/dev/null
    done
    "$JTALLY" merge 1.json 2.json -o merged.json
    "$JTALLY" report merged.json --format html -o page.html
    largest() { jq -r ".rows | map(select(.caller_line and .line)) | max_by(.bytes) | $1" merged.json; }
    GIVEN=$({
        selection_of Types --type java.lang.String
        selection_of Locations --location "$(largest '"\(.caller):\(.caller_line)"')"
        selection_of Sites --site "$(largest '"\(.site):\(.line)"')"
        selection_of Threads --thread main
        selection_of Processes --process "$(largest .process)"
    } | jq -s --arg caller $caller "{selections: ., \$caller, total: $(collapsed_sum "(^|;)$caller;")}")
    for browser in chromium firefox; do
        WIDTH=900 check_page $browser clicksAgreeWithTheCommands aSearchForACallerAgreesWithTheCommands \
            namesStayReadableInANarrowWindow noFigureIsCutOff
    done
}

with_made_up_tables() {
    jq -s '.[0] + .[1]' "$PROFILE" "$ROOT/tests/browser/made_up_tables.json"
}

every_measure_has_the_same_controls() {
    with_made_up_tables >tables.json
    "$JTALLY" report tables.json --format html -o page.html
    check_page "$1" everyMeasureHasTheSameControls showOpensTheFindingsMeasure
}

a_diff_shows_one_more_object_and_no_moved_line() {
    jq '.rows[].line += 5 | (.rows[1], .totals) |= (.objects += 1 | .bytes += 40)' "$PROFILE" >new.json
    "$JTALLY" diff "$PROFILE" new.json --format html -o page.html
    check_page chromium diff
}

# The growth of app.Item is the largest change only when its two lines are added up.
a_diff_lists_what_the_command_lists() {
    cp "$PROFILE" old.json
    jq '.run.command += " --new" | .rows[0] |= (.bytes -= 10000000 | .objects -= 100)
        | .rows += [(21, 22) as $line | .rows[1] | .line = $line | .bytes = 6000000 | .objects = 150000]' old.json >new.json
    "$JTALLY" diff old.json new.json --location Main --format html -o page.html
    GIVEN=$("$JTALLY" diff old.json new.json --location Main | tr -d , | awk '$1 == "grew" || $1 == "shrank" {
        sub(/:.*/, "", $4); printf "[\"%s\", \"%s\", %d]\n", $4, $5, $2 }' | jq -s '{changes: .}')
    assert_equal 2 "$(jq '.changes | length' <<<"$GIVEN")"
    check_page "$1" aDiffAgreesWithTheCommand
}

a_diff_keeps_lines_callers_old_totals_and_margins() {
    with_made_up_tables >old.json
    jq '.rows[0] |= (.bytes -= 10000000 | .line = 15) | .frames[0].line = 15 | .rows[1] |= (.objects += 1 | .bytes += 40)
        | .table_rows[0].values.held += 100' old.json >new.json
    "$JTALLY" diff old.json new.json --min 1k --format html -o page.html
    GIVEN=$(jq -s 'map([.rows[].bytes] | add) | {old: .[0], new: .[1]}' old.json new.json) \
        check_page chromium aDiffFindsLinesAndCallers aHiddenChangeKeepsItsOldTotal captionsFollowTheSwitches
    "$JTALLY" diff old.json new.json --per 100000 --format html -o page.html
    check_page chromium smallChangesAndMarginsShow
}

one_process_of_a_merge_has_its_own_figures() {
    with_made_up_tables | jq '.tables[0].facts = [{name: "paused", title: "Paused", unit: "count", kind: "counter", value: 7}]' >a.json
    jq '.run.duration_ms = 2000 | .table_rows[-1].values.outermost_calls = 250 | .tables[0].facts[0].value = 3' a.json >b.json
    "$JTALLY" merge a.json b.json -o merged.json
    "$JTALLY" report merged.json --process b.json --by held >one.txt
    assert_contains one.txt '^The level after 2,000 ms$'
    assert_contains one.txt '^Paused: 3$'
    jq 'del(.process_facts)' merged.json >earlier.json
    "$JTALLY" report earlier.json --process b.json --by held >unknown.txt
    assert_lacks unknown.txt 'Paused|4,000 ms'
    "$JTALLY" report merged.json --format html -o page.html
    GIVEN=$("$JTALLY" diff merged.json merged.json --process b.json --per often --format json |
        jq '{process: "b.json", perCall: .after.bytes}') check_page chromium oneProcessHasItsOwnFigures
}

# A method with and without a line, a type both kept and removed, narrow frames under a narrow parent, a location with
# two types of unlike sizes, and readings that are a little off and fold two locations.
awkward_places_lead_where_they_say() {
    jq '.rows[1] as $small | .rows[1] |= (.objects = 998000 | .bytes = 20000000) | .rows += [
            ($small | .type = "long[]" | .objects = 1000 | .bytes = 20000000),
            {type: "int[]", site: "app.Main.large", objects: 100, bytes: 9000000},
            {type: "int[]", site: "app.Main.large", via: "app.Main.large", objects: 100, bytes: 4000000, jit: "removed", confidence: 1},
            (range(12) | {type: "app.Type\(.)", site: "app.Main.tiny", line: 1, objects: 1, bytes: 100000})]
        | .timeline.locations += [{method: "<other locations>", line: 0}]
        | .timeline.slices[2] |= (.cells = [[0, 0, 499000, 19990000], [2, 0, 500, 10000]])' "$PROFILE" >awkward.json
    "$JTALLY" report awkward.json --format html -o page.html
    check_page chromium everyFrameZoomsToItself aTypeHasItsOwnShareOfEachColumn otherLocationsLeadToTheirRows
}

the_service_opens_on_what_to_fix() {
    service_start 17
    service_load_start
    # On a busy machine, the wait for a processor would lead.
    "$JTALLY" record "$TOMCAT_PID" "operation=$SERVICE_OPERATION:cpu=1ms:wall=0" --duration 2s -o page >summary.txt
    service_load_stop
    tomcat_stop
    "$JTALLY" report page.json --by bytes --format html -o page.html
    "$JTALLY" findings page.json --format json |
        jq 'first(.findings[] | select(.kind == "rebuilt")) | {place: "\(.method):\(.line)", fix}' >given.json
    cp page.json merged.json
    GIVEN=$(jq ".bytes = $(collapsed_sum . --location "^\Q$(jq -r .place given.json)\E\$")" given.json) WIDTH=900 \
        check_page chromium theLargestCostLeadsWithItsFix cpuTimeOpensOnTheProgramsLines \
        aLineIsExactAndItsTypesAreNot noFigureIsCutOff
}

a_program_that_waits_opens_on_waiting() {
    "$JTALLY" record wall=10ms:operation=Waits.sleeping -o page -- \
        "$(java_of "$DEFAULT_JDK")" -cp "$(fixture_classes waiting)" Waits 2 >summary.txt
    cp page.json merged.json
    GIVEN="{\"waited\": $(collapsed_sum . --by waiting)}" WIDTH=900 \
        check_page chromium waitingLeadsWhenCallsMostlyWait noFigureIsCutOff
}

# page_of_hub SIZE: one method is called from SIZE lines, and has as many rows that no sample hit. Prints the page's size.
page_of_hub() {
    jq -c --argjson size "$1" '{format, version, run,
        rows: [range($size) | {type: "byte[]", site: "app.Hub.make", line: (. + 1), objects: 100000, bytes: 1600000}],
        frames: [{method: "app.Hub.make", line: 1}, (range($size) | {method: "app.Main.run", line: (. + 1)})],
        stacks: [range($size) | {type: "byte[]", samples: 1, weight: 1000, frames: [0, . + 1]}]}' "$PROFILE" >hub.json
    "$JTALLY" report hub.json --format html | sed -n '/<script id="data"/,/<\/script>/p' | wc -c
}

the_page_grows_no_faster_than_the_profile() {
    local small large
    small=$(page_of_hub 500) large=$(page_of_hub 2000)
    ((large > 3 * small && large < 5 * small)) || fail "four times the profile took $small bytes to $large"
}

a_merge_of_totals_lists_its_processes() {
    cp "$PROFILE" a.json
    jq '.run.command += " --other"' a.json >b.json
    "$JTALLY" merge a.json b.json --processes totals -o merged.json
    "$JTALLY" report merged.json --format html -o page.html
    check_page chromium aMergeOfTotalsListsItsProcesses
}

hostile_names_stay_text() {
    local name="</script><!--<script>document.title='broken'</script><img src=x onerror=alert(1)>\"';{{data}}"
    jq --arg name "$name"$'\n\e[2J\u202e' \
        '(.. | select(IN("app.Main", "app.Main.large", "byte[]", "worker"))) = $name' "$PROFILE" >hostile.json
    "$JTALLY" findings hostile.json >findings.txt
    assert_contains findings.txt '\\u000a\\u001b\[2J\\u202e:10$'
    assert_lacks findings.txt $'\e'
    "$JTALLY" report hostile.json --format html -o page.html
    check_page chromium hostile
}

a_hundred_thousand_locations_draw_only_what_is_visible() {
    jq -c '{format, version, run, totals: {objects: 100000, bytes: 5000050000}, rows: [range(100000)
        | {type: "byte[]", site: "app.Class\(.).run", line: 1, objects: 1, bytes: (. + 1)}]}' "$PROFILE" >large.json
    "$JTALLY" report large.json --format html -o page.html
    check_page chromium large aRowLeadsToItsFrames
}

a_cut_profile_leaves_no_page() {
    head -c 900 "$PROFILE" >cut.json
    assert_status 2 "$JTALLY" report cut.json --format html -o page.html
    [[ ! -e page.html ]] || fail "a page was left"
}

# write_source FILE FIRST_LINES: 40 lines, of which the profile charges the 10th and the 20th.
write_source() {
    mkdir -p "$(dirname "$1")"
    { printf '%s\n' "$2" "${3:-}" && seq -f 'line %g' 3 9 && printf '\t</script><img src=x> é\n' && seq -f 'line %g' 11 40; } >"$1"
}

# embedded SOURCE: what the page holds of it.
embedded() {
    "$JTALLY" report "$PROFILE" --format html --source "$1" -o page.html
    sed -n '/<script id="data"/,/<\/script>/p' page.html | sed '1d;$d' | jq -c '[.sources[].lines]'
}

source_is_embedded_only_when_asked_for() {
    write_source project/src/main/java/app/Main.java 'package app;'
    write_source project/src/main/java/other/Main.java 'package app.other;'
    "$JTALLY" report "$PROFILE" --format html -o page.html
    assert_lacks page.html 'line 20'
    embedded project >clean.json
    assert_lacks page.html 'line 27'
    GIVEN='{"path": "src/main/java/app/Main.java"}' check_page chromium sourceIsTextWithFiguresInTheMargin
}

source_is_found_however_it_is_kept() {
    write_source clean/app/Main.java 'package app;'
    embedded clean >clean.json
    assert_contains clean.json '\[26,"line 26"\]\]\]$'
    (cd clean && zip -qr ../sources.jar .)
    mkdir windows mac
    { printf '\xef\xbb\xbf' && sed 's/$/\r/' clean/app/Main.java; } >windows/Main.JAVA
    tr '\n' '\r' <clean/app/Main.java >mac/Main.java
    write_source kotlin/Main.kt 'package app'
    write_source secondary/app/Other.java 'package app;' 'final class Main {'
    write_source unrelated/Main.java ''
    for source in sources.jar windows mac kotlin secondary unrelated:clean/ clean:kotlin; do
        assert_equal "$(<clean.json)" "$(embedded $source)" "source from $source"
    done
}

doubtful_source_is_left_out_with_the_reason() {
    write_source two/a/Main.java 'package app;'
    write_source two/b/Main.java 'package app;' '// another'
    assert_equal '[]' "$(embedded two 2>stderr)"
    assert_contains stderr 'could be ./Main.java or ./Main.java'
    mkdir stale empty
    head -n 15 two/a/Main.java >stale/Main.java
    assert_equal '[]' "$(embedded stale 2>stderr)"
    assert_contains stderr 'has no line 20, so it is not the version that was profiled'
    for source in missing empty stale/Main.java; do
        assert_status 2 "$JTALLY" report "$PROFILE" --format html --source $source -o refused.html
        assert_contains stderr "--source.* $source"
    done
    [[ ! -e refused.html ]] || fail "a page was left"
}

for browser in chromium firefox; do
    run_test the_page_works $browser
    run_test a_link_opens_the_whole_view $browser
    run_test every_measure_has_the_same_controls $browser
    run_test a_diff_lists_what_the_command_lists $browser
done
run_test each_kind_of_selection_agrees_with_the_commands
run_test a_diff_shows_one_more_object_and_no_moved_line
run_test a_diff_keeps_lines_callers_old_totals_and_margins
run_test one_process_of_a_merge_has_its_own_figures
run_test awkward_places_lead_where_they_say
run_test the_service_opens_on_what_to_fix
run_test a_program_that_waits_opens_on_waiting
run_test the_page_grows_no_faster_than_the_profile
run_test a_merge_of_totals_lists_its_processes
run_test hostile_names_stay_text
run_test a_hundred_thousand_locations_draw_only_what_is_visible
run_test a_cut_profile_leaves_no_page
run_test source_is_embedded_only_when_asked_for
run_test source_is_found_however_it_is_kept
run_test doubtful_source_is_left_out_with_the_reason
