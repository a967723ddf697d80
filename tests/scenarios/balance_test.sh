#!/bin/bash
# The balance sheet, against what a program is known to hold, Native Memory Tracking and smaps; and its forecasts.
source "$(dirname "$0")/../lib.sh"
QUICK='matches_the_jvm_and_linux [0-9]+ UseG1GC start|follows_the_commands'

MIB=$((1 << 20))

# last PROFILE resident|used NAME
last() {
    jq -e --arg group "$2" --arg name "$3" '.memory[0][$group][$name][-1]' "$1"
}

resident_total() {
    jq -e '[.memory[0].resident[][-1]] | add' "$1"
}

assert_near() { # RIGHT PERCENT GOT WHAT
    assert_between $(($1 * (100 - $2) / 100)) $(($1 * (100 + $2) / 100)) "$3" "$4"
}

assert_explained() {
    assert_between 0 $(($(resident_total "$1") / 10)) "$(last "$1" resident unexplained)" "unexplained bytes"
}

growth_in() {
    "$JTALLY" findings "$1" --format json | jq -r "[.findings[] | select(.kind == \"growth\") | $2] | join(\"; \")"
}

# start_parts JDK JAVA_ARGUMENT...: sets PID once the program holds all that it will.
start_parts() {
    mkfifo input
    "$(java_of "$1")" -Xmx256m "${@:2}" -cp "$(fixture_classes memory)" Parts <input >output 2>errors &
    PID=$!
    exec 7>input
    wait_until grep -qs ready output
}

# tracked CATEGORY: the bytes that Native Memory Tracking says are committed.
tracked() {
    echo $(($(sed -n "s/^- *$1 (reserved=[0-9]*KB, committed=\([0-9]*\)KB.*/\1/p" tracking | grep . || echo 0) << 10))
}

matches_the_jvm_and_linux() {
    local flags=(-XX:+UnlockExperimentalVMOptions "-XX:+$2" -XX:NativeMemoryTracking=summary "${@:4}")
    [[ $3 == attach ]] || flags+=("-agentpath:$AGENT=file=")
    start_parts "$1" "${flags[@]}"
    [[ $3 == start ]] || "$JTALLY" attach "$PID" file=:-allocations:cpu=10ms
    "$(dirname "$(java_of "$1")")/jcmd" "$PID" VM.native_memory summary >tracking
    "$JTALLY" dump "$PID" --json -o p.json
    cat "/proc/$PID/smaps" >smaps
    "$JTALLY" report p.json --format memory
    # ZGC maps a page up to three times.
    assert_near "$(awk '/^[0-9a-f]+-/ { field = /java_heap/ ? "Pss:" : "Rss:" } $1 == field { sum += $2 }
        END { printf "%.0f", sum * 1024 }' smaps)" 5 "$(resident_total p.json)" "resident bytes"
    assert_explained p.json
    assert_between $((64 * MIB)) "$(tracked 'Java Heap')" "$(last p.json resident heap)" heap
    assert_near $((48 * MIB)) 1 "$(last p.json resident direct)" "direct buffers"
    assert_near $((24 * MIB)) 1 "$(last p.json resident mapped)" "mapped files"
    assert_between $((40 * MIB)) $((110 * MIB)) "$(last p.json resident malloc_used)" malloc
    assert_between $((2 * MIB)) $((41 * MIB)) "$(last p.json resident stacks)" stacks
    assert_between $((MIB / 4)) "$(tracked Code)" "$(last p.json resident code)" code
    assert_between $((MIB / 4)) $((32 * MIB)) "$(last p.json resident jtally)" jtally
    # The category Class also holds what classes take from malloc.
    local metaspace=$(($(tracked Class) + $(tracked Metaspace)))
    assert_between $((metaspace / 4)) "$metaspace" "$(last p.json used metaspace)" metaspace
    assert_near $((256 * MIB)) 15 "$(jq .memory[0].limits.direct p.json)" "the limit of direct memory"
    assert_near "$(awk '/^Threads:/ { print $2 }' "/proc/$PID/status")" 10 "$(last p.json used threads)" threads
    assert_equal '' "$(growth_in p.json .summary)"
}

# leak JDK PART JAVA_ARGUMENT...: with nothing that could name a line.
leak() {
    profile "$1" file=:data=p.json:-allocations:cpu=100ms -Xmx512m "${@:3}" -Djar=/usr/share/java/commons-lang3.jar \
        -cp "$(fixture_classes memory)" Parts "$2"
    "$JTALLY" report p.json --format memory
}

# The program leaks 75 MiB in the time that it runs, so the other 75 take as long again.
forecasts_direct_memory() {
    leak "$1" direct -XX:MaxDirectMemorySize=150m
    assert_equal 'direct buffers: direct' "$(growth_in p.json '"\(.subject): \(.limit)"')"
    local seconds
    seconds=$(($(jq .run.duration_ms p.json) / 1000))
    assert_between $((seconds / 2)) $((seconds + 1)) "$(growth_in p.json .seconds_until_full)" seconds
    "$JTALLY" report p.json --format summary >screen
    assert_contains screen 'first limit to be hit is the direct memory of 150 MiB'
    jq '.memory[0] |= (.used.container = .used.machine | .limits.container = .used.machine[-1] + 1e7)' p.json >tight.json
    assert_equal container "$(growth_in tight.json .limit)"
}

forecasts_metaspace() {
    leak "$1" metaspace -XX:MaxMetaspaceSize=64m -XX:-UsePerfData
    assert_equal 'metaspace: metaspace' "$(growth_in p.json '"\(.subject): \(.limit)"')"
}

finds_growth() {
    leak "$1" "$2"
    assert_equal "$3" "$(growth_in p.json .subject)"
}

names_another_allocator() {
    LD_PRELOAD=$(compgen -G '/usr/lib/*/libjemalloc.so.2') leak "$1" malloc
    assert_equal unexplained "$(growth_in p.json .subject)"
    "$JTALLY" report p.json --format memory >sheet
    assert_contains sheet 'malloc comes from libjemalloc.so.2'
}

follows_the_commands() {
    start_parts "$1" "-agentpath:$AGENT=file="
    "$JTALLY" dump "$PID" --json -o first.json
    "$JTALLY" dump "$PID" --json -o second.json
    "$JTALLY" subtract first.json second.json -o window.json
    assert_equal "$(jq '.memory[0].times_us[-1]' first.json second.json)" "$(jq '.memory[0].times_us[0, -1]' window.json)"
    jq '.run.pid += 1 | .memory[0].resident.mapped[-1] += 1048576' second.json >other.json
    "$JTALLY" merge second.json other.json -o both.json
    assert_equal 2 "$("$JTALLY" report both.json --format memory | grep -c '^Resident memory of [0-9]*@')"
    "$JTALLY" diff second.json other.json --format memory >changes
    assert_contains changes 'mapped files  *24.0 MiB  *25.0 MiB  *[+]1.00 MiB'
    "$JTALLY" report second.json --format summary >screen
    assert_lacks screen 'Resident memory'
    jq 'del(.memory)' second.json >old.json
    ! "$JTALLY" report old.json --format memory 2>refusal || fail "it showed a sheet that the profile lacks"
    assert_contains refusal 'has no balance sheet'
}

shows_in_the_metrics_and_on_the_page() {
    profile "$1" file=:data=p.json:metrics.file=metrics -XX:MaxDirectMemorySize=100m -cp "$(fixture_classes memory)" \
        Parts </dev/null >output
    assert_near $((48 * MIB)) 1 "$(sed -n 's/^jtally_resident_bytes{part="direct"} //p' metrics)" "direct buffers"
    assert_contains metrics "^jtally_resource_limit[{]resource=\"direct\"[}] $((100 * MIB))\$"
    "$JTALLY" report p.json --format html -o page.html
    assert_contains page.html '"memory_parts"'
}

# Above 1 GiB, pages are sampled.
weighs_a_large_process() {
    start_parts "$1" -Xms1200m -Xmx1200m -XX:+AlwaysPreTouch "-agentpath:$AGENT=file="
    "$JTALLY" dump "$PID" --json -o p.json
    assert_near "$(($(awk '/^VmRSS:/ { print $2 }' "/proc/$PID/status") << 10))" 3 "$(resident_total p.json)" "resident bytes"
    assert_near $((1200 * MIB)) 3 "$(last p.json resident heap)" heap
    assert_near $((48 * MIB)) 1 "$(last p.json resident direct)" "direct buffers"
    assert_explained p.json
}

explains_workload() {
    load_workload "$1" "$2" 10
    profile "$1" file=:data=p.json "${WORKLOAD[@]}" >output
    "$JTALLY" report p.json --format memory
    assert_explained p.json
    assert_equal '' "$(growth_in p.json .summary)"
}

run_test matches_the_jvm_and_linux "$DEFAULT_JDK" UseG1GC start
for jdk in $(jdks); do
    case $jdk in
    8) run_test matches_the_jvm_and_linux 8 UseParallelGC attach ;;
    11) run_test matches_the_jvm_and_linux 11 UseSerialGC attach ;;
    17) run_test matches_the_jvm_and_linux 17 UseZGC attach ;;
    21) run_test matches_the_jvm_and_linux 21 UseShenandoahGC attach ;;
    25)
        run_test matches_the_jvm_and_linux 25 UseZGC start
        run_test matches_the_jvm_and_linux 25 UseG1GC attach -XX:+UseCompactObjectHeaders
        ;;
    esac
done
run_test forecasts_direct_memory "$DEFAULT_JDK"
run_test forecasts_metaspace "$DEFAULT_JDK"
run_test finds_growth "$DEFAULT_JDK" malloc 'malloc, in use'
run_test finds_growth "$DEFAULT_JDK" threads 'thread stacks'
run_test finds_growth "$DEFAULT_JDK" garbage ''
run_test names_another_allocator "$DEFAULT_JDK"
run_test follows_the_commands "$DEFAULT_JDK"
run_test explains_workload "$DEFAULT_JDK" H2Sql
run_test shows_in_the_metrics_and_on_the_page "$DEFAULT_JDK"
run_test weighs_a_large_process "$DEFAULT_JDK"
