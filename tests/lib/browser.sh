# shellcheck shell=bash
# Works page.html in a headless browser, with the checks of tests/browser.

open_in_chromium() {
    local flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
        --disable-component-update --disable-sync "--user-data-dir=$PWD/browser" "--window-size=$2,900"
        --enable-logging=stderr --remote-debugging-pipe)
    # The checks fill the history faster than a person can, and one that is throttled waits for ever.
    flags+=(--disable-ipc-flooding-protection)
    ((EUID != 0)) || flags+=(--no-sandbox)
    # It stays open for as long as it waits for a debugger's commands on this pipe.
    mkfifo browser/commands
    exec setsid "${CHROMIUM:-chromium}" "${flags[@]}" "$1" 3<>browser/commands 4>/dev/null
}

open_in_firefox() {
    printf 'user_pref("%s", %s);\n' devtools.console.stdout.content true dom.navigation.locationChangeRateLimit.count 0 \
        dom.navigation.navigationRateLimit.count 0 focusmanager.testmode true >browser/user.js
    HOME=$PWD/browser MOZ_HEADLESS_WIDTH=$2 exec setsid "${FIREFOX:-firefox-esr}" --headless --offline --no-remote \
        --profile browser --width "$2" --height 900 "$1"
}

# check_page BROWSER CHECK...: the checks find the JSON object in $GIVEN as `given`. ADDRESS follows the `#`.
check_page() {
    local scripts=$ROOT/tests/browser browser
    {
        cat page.html
        echo "<script>const given = $(jq '.checks = $ARGS.positional' --args "${@:2}" <<<"${GIVEN:-"{}"}");"
        cat "$scripts"/checks.js "$scripts"/{selection,navigation,comparison,first_screen,run}_checks.js
        echo '</script>'
    } >checked.html
    rm -rf browser && mkdir browser
    "open_in_$1" "file://$PWD/checked.html#${ADDRESS:-}" "${WIDTH:-1200}" >browser.log 2>&1 &
    browser=$!
    (WAIT_SECONDS=120 wait_until grep -Eq 'VERDICT|Uncaught|JavaScript error: file' browser.log) || true
    kill -KILL -- -$browser
    wait $browser 2>/dev/null || true
    assert_contains <(grep -E 'VERDICT|Uncaught|JavaScript error: file' browser.log | tee /dev/stderr) 'VERDICT passed'
}
