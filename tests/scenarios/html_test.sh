#!/usr/bin/env bash
# The HTML report, worked in headless Chromium by tests/browser/checks.js.
# shellcheck disable=SC2016
source "$(dirname "$0")/../lib.sh"

PROFILE=$FIXTURES/profiles/v1-timeline.json

# check_page CHECK: on page.html.
check_page() {
    local flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
        --disable-component-update --disable-sync "--user-data-dir=$PWD/browser" "--window-size=1200,900")
    ((EUID != 0)) || flags+=(--no-sandbox)
    { cat page.html && echo '<script>' && cat "$ROOT/tests/browser/checks.js" && echo '</script>'; } >checked.html
    timeout 120 "${CHROMIUM:-chromium}" "${flags[@]}" --dump-dom "file://$PWD/checked.html#$1" >dom.html 2>browser.log
    assert_equal "<title>passed</title>" "$(grep -m 1 -o '<title>.*</title>' dom.html)"
}

the_page_works() {
    "$JTALLY" report "$PROFILE" --format html -o page.html
    assert_lacks page.html '(src|href)=|url\(|https?:'
    check_page "$1"
}

a_diff_shows_one_more_object_and_no_moved_line() {
    jq '.rows[].line += 5 | (.rows[1], .totals) |= (.objects += 1 | .bytes += 40)' "$PROFILE" >new.json
    "$JTALLY" diff "$PROFILE" new.json --format html -o page.html
    check_page diff
}

hostile_names_stay_text() {
    local name="</script><!--<script>document.title='broken'</script><img src=x onerror=alert(1)>\"';{{data}}"
    jq --arg name "$name"$'\n\e[2J\u202e' \
        '(.. | select(IN("app.Main", "app.Main.large", "byte[]", "worker"))) = $name' "$PROFILE" >hostile.json
    "$JTALLY" findings hostile.json >findings.txt
    assert_contains findings.txt '\\u000a\\u001b\[2J\\u202e:10$'
    assert_lacks findings.txt $'\e'
    "$JTALLY" report hostile.json --format html -o page.html
    check_page hostile
}

a_hundred_thousand_locations_draw_only_what_is_visible() {
    jq -c '{format, version, run, totals: {objects: 100000, bytes: 5000050000}, rows: [range(100000)
        | {type: "byte[]", site: "app.Class\(.).run", line: 1, objects: 1, bytes: (. + 1)}]}' "$PROFILE" >large.json
    "$JTALLY" report large.json --format html -o page.html
    check_page large
}

a_cut_profile_leaves_no_page() {
    head -c 900 "$PROFILE" >cut.json
    assert_status 2 "$JTALLY" report cut.json --format html -o page.html
    [[ ! -e page.html ]] || fail "a page was left"
}

for check in flame tables timeline themes; do run_test the_page_works $check; done
run_test a_diff_shows_one_more_object_and_no_moved_line
run_test hostile_names_stay_text
run_test a_hundred_thousand_locations_draw_only_what_is_visible
run_test a_cut_profile_leaves_no_page
