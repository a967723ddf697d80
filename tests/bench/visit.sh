# shellcheck shell=bash
# What one recording costs a warm service that is never idle, and how far its CPU shares are from those that the
# service timed for itself before any visit. One JVM gets all the visits, in the order of VISITS: samples, record (the
# defaults of `record PID`), again (a second one), objects and async-profiler.

: "${VISITS:=samples record again${ASYNC_PROFILER:+ async-profiler}}" "${VISIT_SECONDS:=10}" "${VISIT_WARMUP:=25}"
declare -A VISIT_LABELS=([samples]='record PID count=samples' [record]='record PID' [again]='record PID, a second time'
    [objects]='record PID count=objects' [async-profiler]='async-profiler, CPU and allocation')

now_ms() {
    echo $((${EPOCHREALTIME/./} / 1000))
}

# pay_visit NAME PID: records for VISIT_SECONDS.
pay_visit() {
    local options=()
    [[ $1 != samples && $1 != objects ]] || options=("count=$1")
    if [[ $1 == async-profiler ]]; then
        "${ASYNC_PROFILER%/*}/../bin/asprof" -e cpu --alloc 512k -d "$VISIT_SECONDS" -f "$PWD/$1.jfr" "$2"
    else
        "$JTALLY" record "$2" "${options[@]}" --duration "${VISIT_SECONDS}s" -o "$1"
    fi >messages 2>&1 || fail "$1 failed: $(cat messages)"
}

# cpu_stacks_of JDK NAME: a line for each stack, with its weight last.
cpu_stacks_of() {
    if [[ $2 != async-profiler ]]; then
        "$JTALLY" report "$2.json" --by cpu --format collapsed
        return
    fi
    "$(jdk_home "$1")/bin/jfr" print --events jdk.ExecutionSample --stack-depth 200 "$2.jfr" |
        sed -En 's/^ *(Visited\.[a-z]+)\(.*/\1 1/p'
}

measure_visit() {
    local jars=(/usr/share/java/{h2,jackson-core,jackson-databind,jackson-annotations}.jar) path pid warm visit
    local table="JDK $1: a visit of $VISIT_SECONDS s to a warm service" lost at_attach at_stop error
    local -A from ended
    (($1 >= 17)) || return 0
    path=$(printf '%s:' "${jars[@]}")
    path=$(bench_classes "$1" Visited "${path%:}")
    "$(java_of "$1")" "${FIXED_HEAP[@]}" -cp "$path" Visited >ticks &
    pid=$!
    wait_until test -s ticks
    sleep "$VISIT_WARMUP"
    warm=$(now_ms)
    for visit in $VISITS; do
        from[$visit]=$(now_ms)
        pay_visit "$visit" $pid
        ended[$visit]=$(now_ms)
        sleep 5
    done
    kill -KILL $pid
    wait $pid 2>/dev/null || true
    for visit in $VISITS; do
        cpu_stacks_of "$1" "$visit" >stacks
        # The command ends a moment after its stop, once it has written its files.
        read -r lost at_attach at_stop error < <(awk -f "$ROOT/tests/bench/visit.awk" \
            -v warm_from=$((warm - VISIT_WARMUP * 200)) -v warm_to="$warm" -v from="${from[$visit]}" \
            -v stop=$((ended[$visit] - VISIT_SECONDS * 300)) -v to=$((ended[$visit] + 5000)) ticks stacks)
        sample "$table" "${VISIT_LABELS[$visit]}" "work lost, s" "$lost"
        sample "$table" "${VISIT_LABELS[$visit]}" "worst second at the attach, %" "$at_attach"
        sample "$table" "${VISIT_LABELS[$visit]}" "worst second at the stop, %" "$at_stop"
        sample "$table" "${VISIT_LABELS[$visit]}" "worst error in CPU shares, points" "$error"
    done
}
