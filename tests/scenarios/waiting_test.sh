#!/usr/bin/env bash
# Where threads wait, against what the programs' own clocks say. Errors are in hundredths of a percentage point.
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/lib/cpu.sh"
source "$ROOT/tests/lib/service.sh"

QUICK='calls_are_timed .* objects$|bad_options'

CLASSES=$(fixture_classes waiting)

# sample JDK OPTIONS JAVA_ARGUMENT...: writes p.json, and the program's output as `truth`.
sample() {
    timeout -k 5 180 "${LAUNCHER[@]}" "$(java_of "$1")" -cp "$CLASSES" "-agentpath:$AGENT=file=:data=p.json:$2" "${@:3}" \
        >truth 2>errors
    assert_equal "" "$(<errors)" "standard error"
}

# rows MEASURE: writes the file MEASURE, with a line `LOCATION|TYPE` for each row that has any time.
rows() {
    "$JTALLY" report p.json --by "$1" --threshold 0 | sed -n '/^By location/,/^$/p' |
        awk -F '  +' '/ ms    [A-Za-z<]/ { print location "|" $NF; next } { location = $NF }' >rows.txt
    mv rows.txt "$1"
}

at() {
    echo "$1.$2:$(marked_lines "waiting/$1.java" "$3")"
}

assert_every_cause_is_on_its_line() {
    rows waiting
    assert_contains waiting "^$(at Waits sleeping sleep)\|sleep$"
    assert_contains waiting "^$(at Waits awaitingFuture future)\|future or condition$"
    assert_contains waiting "^$(at Waits askingBackend socket)\|socket$"
    assert_contains waiting "^$(at Waits readingPipe file)\|file$"
    assert_contains waiting "^$(at Waits enteringMonitor monitor)\|monitor$"
    assert_contains waiting "^$(at Waits takingLock lock)\|lock$"
    rows holding
    assert_contains holding "^$(at Waits enteringMonitor monitor-holder)\|$(at Waits enteringMonitor monitor)$"
    assert_contains holding "^$(at Waits takingLock lock-holder)\|$(at Waits takingLock lock)$"
    cpu_stacks p.json waiting >stacks
    assert_lacks stacks 'getTask|TimerThread.mainLoop|ServerSocket.accept|LinkedBlockingQueue.take|Thread.join|Finalizer'
    cpu_stacks p.json idle >idle.stacks
    assert_contains idle.stacks 'getTask'
}

# left_over THREAD: in whole percent of its elapsed time.
left_over() {
    "$JTALLY" report p.json --by waiting | awk -v name="$1" '/left over/ { inside = 1 }
        inside && $NF == name { printf "%.0f\n", $(NF - 1) < 0 ? -$(NF - 1) : $(NF - 1); exit }'
}

every_cause_is_on_its_line() {
    sample "$1" wall=2ms:-allocations Waits 2 "${@:2}"
    assert_every_cause_is_on_its_line
    assert_between 0 800 "$(worst_error truth stacks Waits)" "the worst method's error"
    (($# > 1)) || assert_between 0 20 "$(left_over monitor-0)" "what is left over"
}

attaching_wakes_no_thread_and_leaves_nothing_behind() {
    local pid idle switches
    "$(java_of "$1")" -Xlog:safepoint:safepoints -cp "$CLASSES" Waits 0 >truth &
    pid=$!
    wait_until test -e ready
    idle=$(dirname "$(grep -l '^Timer-0' "/proc/$pid"/task/*/comm)")
    wait_until grep -q 'State:.S' "$idle/status"
    switches=$(grep ctxt "$idle/status")
    "$JTALLY" record $pid -allocations wall=2ms --duration 2s -o p >summary
    assert_every_cause_is_on_its_line
    assert_equal "$switches" "$(grep ctxt "$idle/status")" "an idle thread's context switches"
    assert_lacks safepoints 'Stack|ThreadDump|Redefine|Monitor'
    cat "/proc/$pid"/task/*/comm >threads
    assert_lacks threads 'jtally-(wall|virtual)'
    touch stop
    wait $pid
}

a_running_holder_and_a_busy_processor_are_named() {
    LAUNCHER=(taskset -c "$(sed -nE 's/^Cpus_allowed_list:\s*([0-9]+).*/\1/p' /proc/self/status)")
    sample "$1" wall=2ms:-allocations Crowded
    rows holding
    assert_contains holding "^$(at Crowded holding holder)\|$(at Crowded holding waiter)$"
    rows waiting
    assert_contains waiting '^Crowded.computing:[0-9]+\|processor$'
    assert_between 0 20 "$(left_over computing)" "what is left over"
}

# part_of MEASURE TYPE: in percent.
part_of() {
    "$JTALLY" report p.json --by "$1" --threshold 0 | sed -n '/^By type/,$p' |
        awk -v type="$2" '$0 ~ "  " type "$" { printf "%.0f\n", $3 }'
}

calls_are_timed() {
    local mean
    sample "$1" "wall=2ms:operation=Requests.handle:app=auto:count=$2" Requests 10 "${@:3}"
    mean=$(($(<truth) / 1000))
    assert_status 0 "$JTALLY" check p.json --by operation_mean --max "$((mean + 1))us"
    assert_status 1 "$JTALLY" check p.json --by operation_mean --max "$((mean * 8 / 10))us"
    assert_status 1 "$JTALLY" check p.json --by operation_median --max 9ms
    assert_status 1 "$JTALLY" check p.json --by operation_p99 --max 590ms
    assert_status 1 "$JTALLY" check p.json --by operation_condition --per handle --max 6ms
    assert_between 25 100 "$(part_of operation_median sleep)" "sleep in the median call"
    assert_between 70 100 "$(part_of operation_slowest 'future or condition')" "the future in the slowest calls"
    "$JTALLY" report p.json --format summary >screen
    assert_contains <(sed -n 2p screen) '^Calls of Requests.handle mostly wait'
    assert_contains screen 'Slowest 1% +[0-9.]+ m?s: [0-9]+% future or condition'
    "$JTALLY" diff p.json p.json --by operation_p99 >changes
    assert_contains changes "^99th percentile of a call.s time .* ms"
}

threads_that_wake_and_end_crash_nothing() {
    sample "$1" wall=100us:-allocations "${@:2}" -Xmx64m Restless "${RESTLESS_SECONDS:-1}"
    assert_equal "done" "$(<truth)"
    rows waiting
    assert_contains waiting '^Restless.fidget:[0-9]+\|(monitor|lock)$'
    assert_contains waiting '\|JVM pause$'
}

a_lock_and_a_backend_lead_the_summary_of_the_service() {
    local client clients=() warehouse=service/com/acme/shop/Warehouse.java
    service_start 17 -XX:TieredStopAtLevel=1 -XX:+UseSerialGC
    SERVICE_URL=$TOMCAT_ROOT/acme/slow
    service_get 2 >warm
    for client in {1..8}; do
        until [[ -e stop ]]; do service_get 5; done >"answers$client" &
        clients+=($!)
    done
    "$JTALLY" record "$TOMCAT_PID" --duration 3s >summary
    touch stop
    wait "${clients[@]}"
    grep -m 1 -B 4 -A 4 'by line' summary >lead
    assert_contains lead '^The threads mostly wait'
    assert_contains lead "Warehouse.reserve:$(marked_line $warehouse lock)  \(monitor\)"
    assert_contains lead "held by com.acme.shop.Warehouse.reserve:$(marked_line $warehouse holder) "
    assert_contains lead "Warehouse.quoteDelivery:$(marked_line $warehouse backend)  \(socket\)"
    assert_contains <(grep -A 1 '^Findings' summary) 'Waiting, .*Warehouse'
    cpu_stacks profile.json waiting >stacks
    assert_lacks stacks 'getTask|Poller.run.*Selector|Acceptor.run.*ServerSocket.*accept'
}

bad_options_are_refused() {
    assert_status 1 "$(java_of "$DEFAULT_JDK")" "-agentpath:$AGENT=wall=1us" -version
    assert_contains stderr 'from 100us to 10s'
    assert_status 2 "$JTALLY" check "$FIXTURES/profiles/v1.json" --by operation_p99 --max 1s
    assert_contains stderr 'wall=10ms'
}

LAUNCHER=()
newest=$(jdks | xargs -n 1 | tail -n 1)
for jdk in $(jdks); do
    run_test every_cause_is_on_its_line "$jdk"
    ((jdk < 21)) || run_test every_cause_is_on_its_line "$jdk" virtual
    run_test threads_that_wake_and_end_crash_nothing "$jdk"
done
run_test a_running_holder_and_a_busy_processor_are_named "$DEFAULT_JDK"
run_test calls_are_timed "$DEFAULT_JDK" objects
((DEFAULT_JDK < 11)) || run_test attaching_wakes_no_thread_and_leaves_nothing_behind "$DEFAULT_JDK"
if ((newest >= 21)); then
    run_test a_running_holder_and_a_busy_processor_are_named "$newest"
    run_test calls_are_timed "$newest" lines virtual
    run_test threads_that_wake_and_end_crash_nothing "$newest" -XX:+UseZGC -Xcheck:jni
fi
[[ " $(jdks | xargs) " != *" 17 "* ]] || run_test a_lock_and_a_backend_lead_the_summary_of_the_service
run_test bad_options_are_refused
