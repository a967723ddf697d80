#!/usr/bin/env bash
# CPU time and counters, against what the programs' own clocks say. Errors are in hundredths of a percentage point.
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/lib/cpu.sh"
source "$ROOT/tests/driven.sh"

QUICK='commands_take_cpu_time|bad_options'

split_line() {
    marked_lines cpu/CpuSplit.java "$1"
}

places_line() {
    marked_lines cpu/CpuPlaces.java "$1"
}

# sample JDK OPTIONS JAVA_ARGUMENT...: writes p.json, its `stacks`, and the program's output as `truth`. The array
# LAUNCHER may hold a command to start the JVM with.
sample() {
    timeout -k 5 180 "${LAUNCHER[@]}" "$(java_of "$1")" -XX:+UseSerialGC -cp "$CPU_CLASSES" \
        "-agentpath:$AGENT=file=:data=p.json:$2" "${@:3}" >truth
    cpu_stacks p.json >stacks
}

# share_of PATTERN WITHIN_PATTERN: in percent of the stacks that match the second.
share_of() {
    grep -E -- "$2" stacks >within || fail "no stack matches $2"
    echo $((100 * $(cpu_sum within "$1") / $(cpu_sum within .)))
}

needs_perf_events() {
    [[ $(cpu_fact p.json clock) == perf* ]] || skip "perf events are not allowed here"
}

every_method_gets_its_share() {
    sample "$1" cpu=500us:-allocations CpuSplit 3
    assert_adds_up p.json
    needs_perf_events
    assert_between 0 300 "$(worst_error truth stacks)" "the worst method's error"
    assert_between 50 90 "$(share_of "twoLeaves:$(split_line leaves);CpuSplit.heavyLeaf:$(split_line heavy)" twoLeaves)" \
        "an inlined method's share"
    assert_contains stacks "CpuSplit.copying:$(split_line copy);(java.lang.System.arraycopy;)?<stub j?byte[a-z_]*arraycopy[a-z_]*> "
    assert_contains stacks "CpuSplit.deflating:$(split_line deflate);.*Deflater.deflateBytes[A-Za-z]*;<native libz"
    assert_contains stacks '^<JIT compiler>;<C2 CompilerThread> '
    assert_equal 0 "$(jq '.run.classes_transformed // 0' p.json)" "classes rewritten"
}

timers_take_over_where_perf_is_forbidden() {
    cc "$FIXTURES/cpu/forbid_perf.c" -o forbid_perf
    LAUNCHER=(./forbid_perf)
    sample "$DEFAULT_JDK" cpu=1ms:-allocations CpuSplit 5
    assert_equal "per-thread timers, as perf events are not allowed" "$(cpu_fact p.json clock)"
    assert_adds_up p.json
    assert_between 0 1200 "$(worst_error truth stacks)" "the worst method's error"
    assert_between 4 40 "$(share_of shortLived CpuSplit)" "the short threads' share"
    assert_status 1 ./forbid_perf "$(java_of "$DEFAULT_JDK")" "-agentpath:$AGENT=counters=page-faults:+cpu.perf" -version
    assert_contains stderr 'cannot count page-faults, because this process may not use perf events'
}

an_unprivileged_user_sees_time_in_the_kernel() {
    (($(</proc/sys/kernel/perf_event_paranoid) == 2)) || skip "kernel.perf_event_paranoid is not 2"
    if ((EUID == 0)); then
        LAUNCHER=(setpriv --reuid=65534 --regid=65534 --clear-groups)
        "${LAUNCHER[@]}" test -x "$(java_of "$DEFAULT_JDK")" || skip "no other user can run this JDK"
        chmod a+x "$SCRATCH"
        chmod a+rwx .
        cp -r "$AGENT" "$CPU_CLASSES"/* .
        AGENT=$PWD/libjtally.so CPU_CLASSES=.
    fi
    sample "$DEFAULT_JDK" cpu=1ms:-allocations CpuPlaces 400 computing reading
    needs_perf_events
    assert_equal "perf events, with timers for time in the kernel" "$(cpu_fact p.json clock)"
    assert_adds_up p.json
    assert_between 0 800 "$(worst_error truth stacks)" "the worst method's error"
    assert_between 60 100 "$(share_of '<kernel> ' CpuPlaces.reading)" "the kernel's share of reading"
    assert_status 1 "${LAUNCHER[@]}" "$(java_of "$DEFAULT_JDK")" "-agentpath:$AGENT=file=:counters=cs" -version
    assert_contains stderr 'context-switches would always read zero'
}

a_thread_that_waits_often_gets_its_time() {
    sample "$DEFAULT_JDK" cpu=10ms:-allocations CpuPlaces 400 waiting
    assert_equal "per-thread timers" "$(cpu_fact p.json clock)"
    assert_between 200000000 500000000 "$(cpu_sum stacks CpuPlaces.waiting)" "time between the waits"
}

hard_places_have_whole_stacks() {
    sample "$1" cpu=200us:-allocations CpuPlaces 150 calling recursing throwing reading
    assert_adds_up p.json
    assert_between 97 100 "$(share_of "^CpuPlaces.main:[0-9]+;CpuPlaces.runAll:[0-9]+;CpuPlaces.takeTurn:[0-9]+;CpuPlaces.run:[0-9]+;CpuPlaces.calling:$(places_line area);[^;]*area" '\.area')" \
        "samples in a tiny method with its true callers"
    assert_contains stacks "CpuPlaces.calling:$(places_line area);<stub itable stub> "
    assert_between 80 100 "$(share_of "^<deeper frames>(;CpuPlaces.recursing:$(places_line recursion)){200}" recursing)" "cut stacks"
    assert_contains stacks 'CpuPlaces.reading:[0-9]+;.*<kernel> '
}

time_in_stubs_and_deep_libraries_reaches_the_users_line() {
    sample "$1" cpu=2ms:-allocations -Xbatch -Xss8m CpuPlaces 500 copying matching
    assert_between 90 100 "$(share_of 'copying:[0-9]+;CpuPlaces.append:[0-9]+;CpuPlaces.copy:' 'arraycopy')" "copies in their method"
    assert_between 90 100 "$(share_of 'CpuPlaces.matching:[0-9]+;<deeper frames>;' '<deeper frames>')" "deep stacks with their line"
}

short_native_threads_are_counted() {
    build_library "$DEFAULT_JDK" cpu/short_threads.c short.so
    timeout 180 "$(java_of "$DEFAULT_JDK")" -cp "$CPU_CLASSES" "-agentpath:$AGENT=file=:data=p.json:cpu=10ms:-allocations" \
        "-agentpath:$PWD/short.so" CpuPlaces 0
    cpu_stacks p.json >stacks
    assert_between 270000000 400000000 "$(cpu_sum stacks '^<native threads>')" "their time"
}

methods_with_long_names_stay_apart() {
    local name
    name=$(printf 'a%.0s' {1..300})
    echo "class Long { static volatile int sink;
        static void ${name}1() { for (int i = 0; i < 1 << 24; i++) sink++; }
        static void ${name}2() { for (int i = 0; i < 1 << 24; i++) sink++; }
        public static void main(String[] a) { ${name}1(); ${name}2(); } }" >Long.java
    "$(java_of "$DEFAULT_JDK")c" Long.java
    CPU_CLASSES=. sample "$DEFAULT_JDK" cpu=1ms:-allocations Long
    assert_equal 2 "$(grep -oE 'Long\.aaa[^:]*' stacks | sort -u | wc -l)" "methods"
}

virtual_threads_have_their_own_stacks() {
    sample "$1" cpu=500us:-allocations CpuPlaces 1000 virtual
    assert_adds_up p.json
    assert_between 90 100 "$(share_of '^<virtual thread>;[^<]*lambda[^;]*(;CpuPlaces.afterYield:[0-9]+){9};CpuPlaces.computing' computing)" \
        "whole stacks"
}

commands_take_cpu_time() {
    sample "$DEFAULT_JDK" cpu=1ms:+threads:+live -Xmx64m CpuPlaces 300 computing allocating
    assert_adds_up p.json
    assert_contains stacks '<garbage collector>;<VM Thread> '
    assert_contains stacks 'CpuPlaces.allocating:[0-9]+;<jtally> '
    assert_lacks stacks JTally

    "$JTALLY" report p.json --by cpu >text
    assert_contains text '^ +cpu +collector +share +bytes +survived +live +location$'
    assert_contains text " [1-9][0-9,.]* ms +[1-9][0-9,.]* ms +[0-9.]+% +[0-9,]{10,} .* CpuPlaces.allocating:$(places_line allocation)\$"
    assert_contains text '% .* main$'
    "$JTALLY" findings p.json --by cpu --window 1h --exclude 'allocating|mix' --format json >findings.json
    assert_contains <(jq -r '.findings[0] | "\(.kind) \(.method) \(.stack[-1].method)"' findings.json) \
        '^hot-method CpuPlaces.(computing|run) CpuPlaces.main$'

    "$JTALLY" merge p.json p.json -o twice.json
    assert_equal $((2 * $(cpu_fact p.json process_cpu))) "$(cpu_fact twice.json process_cpu)" "merged time"
    assert_status 1 "$JTALLY" check p.json --by cpu --max 100ms --location 'CpuPlaces.(mix|computing)'
    assert_status 0 "$JTALLY" check p.json --by cpu --max 10s
    "$JTALLY" diff p.json twice.json --by cpu >changes
    assert_contains changes '\+[0-9,.]+ ms.*CpuPlaces.mix'
}

a_tracked_methods_time_goes_where_its_bytes_go() {
    sample "$DEFAULT_JDK" cpu=1ms:track=CpuPlaces.allocating,CpuPlaces.computing -Xmx64m CpuPlaces 200 computing allocating
    jq -r '.rows[] | select(.site == "CpuPlaces.allocating") | .caller' p.json | sort -u >of_bytes
    "$JTALLY" report p.json --by cpu | sed -n '/What each line costs/,/^$/p' | grep -oP 'CpuPlaces\.\w+' | sort -u >of_time
    assert_equal CpuPlaces.run "$(<of_bytes)"
    assert_contains of_time CpuPlaces.run
    assert_lacks of_time 'allocating|computing|mix'
}

is_waiting() {
    (($(grep -c ready truth) == $1))
}

# Only code that is compiled after the attach has exact positions, so the first phase is another one.
attaching_sees_inlined_methods_and_leaves_nothing_behind() {
    mkfifo input
    "$(java_of "$1")" -XX:+UseSerialGC -cp "$CPU_CLASSES" CpuPlaces 250 throwing wait computing wait calling wait \
        <input >truth &
    PID=$!
    exec 3>input
    wait_until is_waiting 1
    refused "no event 'page-falts'; the nearest is 'page-faults'" "$JTALLY" attach "$PID" counters=page-falts
    "$JTALLY" attach "$PID" cpu=1ms:-allocations:file=:data=p.json >/dev/null
    echo >&3
    wait_until is_waiting 2
    "$JTALLY" top "$PID" --by cpu --sort total -n 1 -d 10ms >screen
    assert_contains screen CpuPlaces.mix
    assert_contains <("$JTALLY" stop "$PID") 'No class was changed'
    assert_equal "" "$(find "/proc/$PID/fd" -lname '*perf_event*')" "perf events left open"
    cpu_stacks p.json >stacks
    assert_between 60 100 "$(share_of "computing:$(places_line mix);CpuPlaces.mix:$(places_line mixing)" computing)" "an inlined method's share"

    "$JTALLY" attach "$PID" cpu=1ms:+cpu.timers:file=:data=p.json >/dev/null
    echo >&3
    wait_until is_waiting 3
    "$JTALLY" stop "$PID" >/dev/null
    cpu_stacks p.json >stacks
    assert_equal "per-thread timers" "$(cpu_fact p.json clock)"
    assert_contains stacks CpuPlaces.calling
    assert_lacks stacks CpuPlaces.computing
    echo >&3
    wait "$PID"
}

needs_counters() {
    sample "$DEFAULT_JDK" cpu=1ms:-allocations CpuPlaces 0
    needs_perf_events
}

counters_go_to_the_code_that_caused_them() {
    local counted
    needs_counters
    sample "$DEFAULT_JDK" 'cpu=1ms:-allocations:counters= Faults , task-clock:timeline=5ms' CpuPlaces 200 computing faulting
    counted=$(cpu_fact p.json counted_page-faults)
    cpu_stacks p.json page-faults >stacks
    assert_between $((counted * 95 / 100)) $((counted * 105 / 100)) "$(cpu_sum stacks .)" "sampled page faults"
    assert_between 0 500 "$(cpu_sum stacks CpuPlaces.computing)" "page faults while computing"
    cpu_stacks p.json task-clock >stacks
    assert_between 30 70 "$(share_of computing 'computing|takeTurn')" "a second clock's share"
}

each_touched_page_is_a_fault() {
    ! grep -qs '\[always\]' /sys/kernel/mm/transparent_hugepage/enabled || skip "the kernel gives huge pages to everyone"
    needs_counters
    sample "$DEFAULT_JDK" cpu=1ms:-allocations:counters=faults CpuPlaces 200 computing faulting
    cpu_stacks p.json page-faults >stacks
    assert_between 24000 30000 "$(cpu_sum stacks CpuPlaces.faulting)" "page faults for 100 MB"
}

context_switches_go_to_the_code_that_waits() {
    ((EUID == 0)) || skip "counting context switches needs root"
    needs_counters
    sample "$DEFAULT_JDK" cpu=1ms:-allocations:counters=cs CpuPlaces 300 computing waiting
    cpu_stacks p.json context-switches >stacks
    assert_between 70 100 "$(share_of CpuPlaces.waiting 'CpuPlaces.(waiting|computing)')" "the share of switches for waiting"
}

# with_signal_user MODE
with_signal_user() {
    build_library "$DEFAULT_JDK" cpu/signal_user.c user.so
    timeout -k 5 180 "$(java_of "$DEFAULT_JDK")" -XX:+UseSerialGC -cp "$CPU_CLASSES" \
        "-agentpath:$AGENT=file=:data=p.json:cpu=1ms:-allocations" "-agentpath:$PWD/user.so=$1" \
        CpuPlaces 600 computing >truth
    cpu_stacks p.json >stacks
}

a_signal_in_use_is_left_alone() {
    with_signal_user own
    assert_contains truth '^received 1$'
    assert_between 50 100 "$(share_of computing .)"
}

sampling_moves_to_a_free_signal() {
    with_signal_user steal
    assert_between 50 100 "$(share_of computing .)"
}

time_without_samples_is_shown_as_such() {
    with_signal_user "$1"
    assert_between 50 100 "$(share_of '^<not sampled>' .)"
    [[ $1 != greedy ]] || assert_contains p.json 'something else took over its signal'
}

checked_jni_has_no_complaint() {
    sample "$DEFAULT_JDK" cpu=5ms:-allocations:+threads -Xcheck:jni CpuPlaces 200 computing throwing
    assert_equal "" "$(grep -v ^truth truth)" "the JVM's output"
    assert_contains stacks 'CpuPlaces.main.*CpuPlaces.computing'
}

changing_code_is_sampled_safely() {
    sample "$1" cpu=100us:-allocations -Xmx64m -Xss512k CpuStress 0.6
    assert_contains truth '^passed'
    assert_adds_up p.json
    assert_contains stacks 'CpuStress.Disposable.applyAsLong'
}

# WILD_WALKS makes it longer.
damaged_stacks_crash_nothing() {
    local include
    [[ $(uname -m) == x86_64 ]] || skip "the fixture makes up x86-64 registers"
    include=$(jdk_home "$1")/include
    cc -shared -fPIC -D_GNU_SOURCE -I"$ROOT" -I"$include" -I"$include/linux" "$FIXTURES/cpu/wild_walks.c" \
        "$BUILD"/agent/jvm/{walk/*,hotspot}.o "$BUILD"/agent/base/{context,undo}.o "$BUILD/libcore.a" -o wild.so
    timeout -k 5 600 "$(java_of "$1")" -Xbatch -cp "$CPU_CLASSES" WildWalks "$PWD/wild.so" "$1" "${WILD_WALKS:-10000}" >out
    assert_contains out '^frames [1-9][0-9]{3,}$'
}

bad_options_are_refused() {
    refused "a time from 100us to 10s" "$JTALLY" agentpath cpu=99us
    refused "nothing to record; add cpu=10ms" "$JTALLY" agentpath -- -allocations
    refused "at most 8 events" "$JTALLY" agentpath \
        counters=faults,cs,migrations,cycles,instructions,branches,branch-misses,cache-misses,LLC-loads
    refused "has no CPU samples" "$JTALLY" findings "$FIXTURES/profiles/v1-tables.json" --by cpu
}

a_counter_that_the_processor_lacks_is_refused() {
    [[ ! -e /sys/bus/event_source/devices/cpu && $(uname -m) == x86_64 ]] || skip "this processor may have counters"
    assert_status 1 "$(java_of "$DEFAULT_JDK")" "-agentpath:$AGENT=file=:counters=page-faults,cycles" -version
    assert_contains stderr 'cannot count (cycles: this machine.s processor does not offer it|page-faults, because)'
}

newest=$(jdks | tail -n 1)
for jdk in $(jdks | sed -n '1p; $p' | uniq); do
    run_test every_method_gets_its_share "$jdk"
    run_test hard_places_have_whole_stacks "$jdk"
    run_test time_in_stubs_and_deep_libraries_reaches_the_users_line "$jdk"
    run_test damaged_stacks_crash_nothing "$jdk"
    run_test attaching_sees_inlined_methods_and_leaves_nothing_behind "$jdk"
done
((newest < 21)) || run_test virtual_threads_have_their_own_stacks "$newest"
run_test changing_code_is_sampled_safely "$newest"
run_test timers_take_over_where_perf_is_forbidden
run_test an_unprivileged_user_sees_time_in_the_kernel
run_test a_thread_that_waits_often_gets_its_time
run_test commands_take_cpu_time
run_test short_native_threads_are_counted
run_test methods_with_long_names_stay_apart
run_test a_tracked_methods_time_goes_where_its_bytes_go
run_test counters_go_to_the_code_that_caused_them
run_test each_touched_page_is_a_fault
run_test context_switches_go_to_the_code_that_waits
run_test a_signal_in_use_is_left_alone
run_test time_without_samples_is_shown_as_such block
run_test time_without_samples_is_shown_as_such greedy
run_test sampling_moves_to_a_free_signal
run_test checked_jni_has_no_complaint
run_test bad_options_are_refused
run_test a_counter_that_the_processor_lacks_is_refused
