#!/usr/bin/env bash
# +live and `jtally holders`. `make test-live` runs the same checks on every garbage collector, many times.
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/lib/live.sh"

QUICK='leaks_and_their_holders|bad_usage'

SHORT_RUN=$((1 << 26))

names_the_slow_leak_and_nothing_else() {
    run_live "$1" "$2" -Xmx256m Leak 32768 gc "$SHORT_RUN"
    assert_leak_and_table
    assert_between 1 100000 "$(finding_member leak Leak.slowLeak seconds_until_full)" "seconds until the heap is full"
    assert_contains <(finding_member retained Leak.startupTable summary) 'built at the start'
}

# Generational ZGC can leave the cache's entries out as too young, so tests/long/live.sh judges that over many runs.
names_the_bounded_cache_too() {
    names_the_slow_leak_and_nothing_else "$@"
    assert_size_within_a_fifth retained boundedCache
    assert_contains <(finding_member retained Leak.boundedCache summary) 'bounded cache'
    assert_contains <(found promotion) Leak.boundedCache
}

# The dead entries of the cache look alive in the old generation.
asks_for_evidence_before_the_old_generation_is_collected() {
    run_live "$1" Parallel -Xms512m -Xmx512m -Xmn32m -XX:MaxTenuringThreshold=1 Leak 32768 nogc "$SHORT_RUN"
    assert_contains live.out '^collections 0 PS MarkSweep'
    assert_equal '' "$(found leak)" leaks
    assert_contains <(finding_member unsettled Leak.slowLeak fix) 'GC\.run'
    assert_contains <(jq -r '.notes[]' live.json) 'upper bound'
}

tells_leaks_from_caches() {
    run_live "$1" G1 -Xmx128m -Xcheck:jni Suspects leaking
    # The launcher of JDK 8 earns one warning by itself, with no Java frame.
    assert_lacks live.out '^\s+at '
    assert_every_suspect_judged
    assert_contains <("$JTALLY" findings live.json --format json) 'as a cache does while it fills'
    assert_contains <(finding_member regrowth Suspects.leakOneArray fix) '^This line leaks'
}

finds_no_leak_once_mended() {
    run_live "$1" Serial -Xmx128m Suspects mended
    assert_equal '' "$(found leak)" leaks
}

judges_backlogs_soft_caches_late_leaks_and_leaks_in_parts() {
    run_live "$1" "$2" -Xmx256m -Xcheck:jni HardCases
    assert_lacks live.out '^\s+at '
    assert_hard_cases_judged
}

holders_goes_on_to_what_pins_a_loader() {
    mkfifo input
    "$(java_of "$1")" "-agentpath:$AGENT=+live:file=" -cp "$(fixture_classes live)" Redeploys <input >out &
    PID=$!
    exec 3>input
    wait_until grep -q 'done' out
    holders_of 'App\.run'
    awk '/held by/ { paths++ } paths == 1' holders.txt >first.txt
    assert_contains first.txt '^    -> field java\.lang\.Thread\.threadLocals$'
    assert_contains first.txt '^    static field Redeploys\WApp\.PAGES$'
    echo >&3
    wait "$PID"
}

# The JVM's own sampler, which stacks= also starts, is not needed for these.
exports_live_bytes_by_stack() {
    LIVE_OPTIONS=stacks=512k:+threads run_live "$1" Serial -Xmx128m Suspects leaking
    "$JTALLY" report live.json --by live --format collapsed >live.txt
    assert_contains live.txt 'Suspects\.main[^;]*;Suspects\.step[^;]*;Suspects\.leakListeners[^;]*;java\.util\.LinkedList\.add'
    assert_between 2300000 3500000 "$(awk '/leakListeners/ { sum += $NF } END { print sum }' live.txt)" "bytes of the listeners"
    "$JTALLY" report live.json --by live --format pprof -o live.pb.gz
    assert_contains <(gzip -dc live.pb.gz | tr -c 'a-z_' '\n') 'inuse_space'
    assert_equal Suspects.main "$(finding_member leak Suspects.leakListeners stack | jq -r 'last.method')"
}

holders_of() {
    "$JTALLY" holders "$PID" --location "$@" >holders.txt
    assert_contains holders.txt '^The JVM was paused for [0-9,]+ ms to walk [0-9,]+ objects\.$'
}

attached_it_names_leaks_and_their_holders() {
    mkfifo input
    "$(java_of "$1")" -Xmx128m -Xcheck:jni -cp "$(fixture_classes live)" Suspects leaking wait <input >out &
    PID=$!
    exec 3>input
    wait_until grep -q ready out
    "$JTALLY" attach "$PID" file=:data=first.json
    assert_status 2 "$JTALLY" holders "$PID" --location Suspects
    assert_contains stderr 'with \+live'
    "$JTALLY" stop "$PID"
    "$JTALLY" attach "$PID" +live:file=:data=live.json
    echo >&3
    wait_until grep -q 'done' out

    holders_of leakListeners
    assert_contains holders.txt '^    static field Suspects\.BUS$'
    assert_contains holders.txt '^    -> field Suspects\WBus\.listeners$'
    assert_contains holders.txt 'LinkedList\WNode\.(next|prev), in a chain of up to (29|30),[0-9]{3}$'
    holders_of leakThreadLocal
    assert_contains holders.txt 'of the ThreadLocal in static field Suspects\.COPIES$'
    holders_of leakSessions
    assert_contains holders.txt 'static field Suspects\.SESSIONS$'
    assert_lacks holders.txt 'session-'
    holders_of leakSessions --limit 10000
    assert_contains holders.txt 'ended at its limit'
    assert_status 2 "$JTALLY" holders "$PID" --location NoSuchMethod
    assert_contains stderr 'no object of such a location'

    "$JTALLY" stop "$PID"
    assert_every_suspect_judged
    echo >&3
    wait "$PID"
    assert_equal $'ready\ndone' "$(<out)"
}

real_jars_still_verify() {
    "$JTALLY" verify --live --java "$(jdk_home "$1")" /usr/share/java/js.jar >verified.txt
    assert_contains verified.txt '^ +[1-9][0-9]{2} +linked by the JVM after rewriting'
}

bad_usage_is_refused() {
    assert_status 1 profile "$DEFAULT_JDK" +live:-allocations:cpu=10ms -version
    assert_contains stderr 'cannot go with -allocations'
    assert_status 2 "$JTALLY" holders $$
    assert_contains stderr 'location is missing'
    assert_status 2 "$JTALLY" holders $$ --location '('
    assert_contains stderr 'parenthesis'
    assert_status 2 "$JTALLY" holders $$ --location a --limit 0
    assert_contains stderr 'limit takes a number'
}

OLDEST=$(jdks | head -n 1) NEWEST=$(jdks | tail -n 1)
run_test names_the_bounded_cache_too "$OLDEST" Parallel
((NEWEST < 17)) || run_test names_the_slow_leak_and_nothing_else "$NEWEST" Z
run_test asks_for_evidence_before_the_old_generation_is_collected "$DEFAULT_JDK"
run_test tells_leaks_from_caches "$OLDEST"
run_test exports_live_bytes_by_stack "$OLDEST"
run_test finds_no_leak_once_mended "$DEFAULT_JDK"
run_test judges_backlogs_soft_caches_late_leaks_and_leaks_in_parts "$DEFAULT_JDK" G1
run_test holders_goes_on_to_what_pins_a_loader "$OLDEST"
run_test attached_it_names_leaks_and_their_holders "$NEWEST"
run_test real_jars_still_verify "$DEFAULT_JDK"
run_test bad_usage_is_refused
