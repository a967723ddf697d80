#!/usr/bin/env bash
# Memory outside the heap: +offheap, +native, and the leaks that they find.
source "$(dirname "$0")/../lib.sh"

QUICK='counts_exactly .* attached'

JARS=/usr/share/java
NETTY=$JARS/netty-common.jar:$JARS/netty-buffer.jar:$JARS/netty-transport.jar:$JARS/netty-resolver.jar

# launch JDK JAVA_ARGUMENT...: starts a program that does a round of work for each line of input. Sets PID.
launch() {
    mkfifo input
    LD_PRELOAD=${PRELOAD:-} "$(java_of "$1")" -XX:TieredStopAtLevel=1 "${@:2}" <input >output 2>errors &
    PID=$!
    ROUNDS=0
    exec {input}>input
    wait_until grep -q ^ready output
}

has_done_rounds() {
    (($(grep -c ^done output) == ROUNDS))
}

round() {
    echo >&"$input"
    ROUNDS=$((ROUNDS + 1))
    wait_until has_done_rounds
}

finish() {
    exec {input}>&-
    wait "$PID"
}

# charged MEASURE FIXTURE MARK: that measure of the marked line, in profile.json.
charged() {
    "$JTALLY" report profile.json --by "$1" --lines --format collapsed |
        awk -v place="(^|;)$(basename "$2" .java)[.][^;]*:$(marked_line "$2" "$3");" '$0 ~ place { sum += $NF } END { print sum + 0 }'
}

# assert_charged MEASURE FIXTURE MARK TAKEN HELD
assert_charged() {
    assert_equal "$4 $5" "$(charged "$1" "$2" "$3") $(charged "$1_live" "$2" "$3")" "$1 of $3"
}

assert_one_round_of_takes() {
    assert_charged offheap offheap/Takes.java direct 40960 40960
    assert_charged offheap offheap/Takes.java mapped 65536 65536
    assert_charged offheap offheap/Takes.java unsafe 1929000 8000
    assert_charged owned offheap/Takes.java deflater 268208 268208
    assert_charged owned offheap/Takes.java inflater 40040 0
    assert_charged owned offheap/Takes.java ends 524288 0
    assert_charged owned offheap/Takes.java stays 262144 262144
}

# Attached, the calls are compiled already, a block from before is freed, and a second run starts from nothing.
counts_exactly() {
    local settings=+offheap:file=:count=$3 classes
    classes=$(fixture_classes offheap/Takes.java)
    if [[ $2 == start ]]; then
        launch "$1" "-agentpath:$AGENT=$settings" -cp "$classes" Takes
    else
        launch "$1" -Xcheck:jni -cp "$classes" Takes warm
        "$JTALLY" attach "$PID" "$settings"
        round
        "$JTALLY" dump "$PID" --json -o profile.json
        assert_one_round_of_takes
        "$JTALLY" stop "$PID"
        round
        "$JTALLY" attach "$PID" "$settings"
    fi
    round
    "$JTALLY" dump "$PID" --json -o profile.json
    finish
    assert_one_round_of_takes
    # JDK 8's own launcher earns the warning that names CallStaticObjectMethod.
    assert_equal '' "$(grep 'in native method' output | grep -v CallStaticObjectMethod || true)" "warnings of JNI"
    assert_status 0 "$JTALLY" check profile.json --by offheap_live --location Takes.call --max 8000
    assert_status 1 "$JTALLY" check profile.json --by offheap --location Takes.call --max 1m
}

counts_segments() {
    profile "$1" +offheap:-allocations:file=:data=profile.json -cp "$(fixture_classes offheap/Segments.java "$1")" Segments
    assert_charged offheap offheap/Segments.java closed 4096 0
    assert_charged offheap offheap/Segments.java global 8192 8192
    assert_charged offheap offheap/Segments.java mapped 65536 0
}

# leaks [KIND]: the findings of profile.json, as `LINE BYTES`.
leaks() {
    "$JTALLY" findings profile.json --format json |
        jq -r --arg kind "${1:-leak}" '.findings[] | select(.kind == $kind) | "\(.line) \(.bytes)"'
}

# assert_leak FIXTURE MARK BYTES
assert_leak() {
    assert_between $(($3 * 4 / 5)) $(($3 * 6 / 5)) \
        "$(leaks | awk -v line="$(marked_line "$1" "$2")" '$1 == line { print $2 }')" "the leak of $2"
}

tells_leaks_from_the_rest() {
    profile "$1" +offheap:-allocations:file=:data=profile.json:metrics.file=metrics \
        -cp "$(fixture_classes offheap/Habits.java)" Habits
    assert_contains metrics "^jtally_offheap_live_bytes.location=.Habits.main.. [0-9]{8}$"
    assert_leak offheap/Habits.java buffers $((200 << 16))
    assert_leak offheap/Habits.java threads $((50 << 18))
    assert_equal 2 "$(leaks | wc -l)" leaks
    assert_equal "$(marked_line offheap/Habits.java unended)" "$(leaks unended | cut -d' ' -f1)" "streams not ended"
}

record_service() {
    launch "$1" -Xmx512m -XX:MaxDirectMemorySize=1g -XX:MaxMetaspaceSize=400m "${@:2}" \
        -cp "$NETTY:$(fixture_classes offheap/netty any -cp "$NETTY")" Service $JARS/netty-common.jar
    "$JTALLY" record "$PID" +live >summary 2>messages {input}>&- &
    local recorder=$!
    wait_until grep -q Recording messages
    round
    kill -INT $recorder
    wait $recorder
    finish
    assert_lacks summary 'Unexplained growth'
    assert_equal true "$(jq '.memory[0].resident | .unexplained[-1] < ([.[][-1]] | add) / 10' profile.json)" "90% explained"
    leaks
}

names_each_leak_of_a_service() {
    local service=offheap/netty/Service.java metaspace milliseconds seconds_left
    record_service "$1"
    read -r _ metaspace milliseconds < <(grep ^done output)
    assert_leak $service heap $((240 << 15))
    assert_leak $service direct $((240 << 16))
    assert_leak $service pooled $((240 << 18))
    assert_leak $service deflater $((240 << 18))
    assert_leak $service loader "$metaspace"
    assert_equal 5 "$(leaks | wc -l)" leaks
    # Direct memory runs out first: the two leaks took 75 MiB of it, and 1,024 less the 95 in use are left.
    seconds_left=$(((1024 - 95) * milliseconds / 75 / 1000))
    assert_between $((seconds_left * 3 / 4)) $((seconds_left * 5 / 4)) \
        "$("$JTALLY" findings profile.json --format json | jq '[.findings[].seconds_until_full | values] | min')" forecast
}

names_none_once_it_is_mended() {
    record_service "$1" -Dmended=true
    assert_equal '' "$(leaks)" leaks
    assert_charged owned offheap/netty/Service.java pooled $((240 << 18)) 0
}

build_library() {
    local home
    home=$(jdk_home "$1")
    "${CXX:-c++}" -shared -fPIC -fno-builtin -fno-gnu-unique -I"$home/include" -I"$home/include/linux" \
        "$FIXTURES/offheap/jni/blocks.cpp" -o blocks.so -ldl
}

# The slots that were redirected are gone by the time of the stop.
survives_an_unloaded_library() {
    build_library "$1"
    launch "$1" "-agentpath:$AGENT=+native:-allocations:file=" -cp "$(fixture_classes offheap/jni)" Unloads "$PWD/blocks.so"
    "$JTALLY" dump "$PID" --json -o profile.json
    assert_lacks "/proc/$PID/maps" blocks.so
    "$JTALLY" stop "$PID"
    finish
    assert_charged native offheap/jni/Blocks.java once 21200 21100
}

# follows_malloc JDK [ALLOCATOR]: in a library that is loaded after the attach, and until the stop.
follows_malloc() {
    build_library "$1"
    PRELOAD=${2:-} launch "$1" -cp "$(fixture_classes offheap/jni)" Blocks "$PWD/blocks.so"
    "$JTALLY" attach "$PID" +native:-allocations:file=
    round
    "$JTALLY" dump "$PID" --json -o profile.json
    "$JTALLY" stop "$PID"
    round
    finish
    assert_charged native offheap/jni/Blocks.java keep 21200 21100
    assert_charged native offheap/jni/Blocks.java churn $((1000 * (101 + 1101 + 64 + 8))) 0
    assert_equal $'ready\ndone 1 redirected\ndone 2 plain' "$(<output)" output
    assert_lacks errors 'preload|jtally:'
}

for jdk in $(jdks); do
    run_test counts_exactly "$jdk" attached samples
    ((jdk < 22)) || run_test counts_segments "$jdk"
done
run_test counts_exactly "$DEFAULT_JDK" start objects
run_test counts_exactly "$DEFAULT_JDK" start lines
run_test tells_leaks_from_the_rest "$DEFAULT_JDK"
run_test names_each_leak_of_a_service "$DEFAULT_JDK"
run_test names_none_once_it_is_mended "$DEFAULT_JDK"
run_test survives_an_unloaded_library "$DEFAULT_JDK"
run_test follows_malloc "$DEFAULT_JDK"
run_test follows_malloc "$DEFAULT_JDK" libjemalloc.so.2
run_test follows_malloc "$DEFAULT_JDK" libtcmalloc_minimal.so.4
