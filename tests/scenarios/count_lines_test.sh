#!/usr/bin/env bash
# count=lines: each line's bytes against ThreadMXBean, on a program built for each trap, and against count=objects.
# shellcheck source=../lib.sh
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/lib/lines.sh"
QUICK='agrees_with_the_jvm .* start'

TRAPS=lines/app/Traps.java

# bytes_by_line FILE: `LOCATION:LINE BYTES` for each line of the application.
bytes_by_line() {
    jq -r '[.rows[] | {bytes, place: (if .caller then "\(.caller):\(.caller_line // 0)" else "\(.site):\(.line // 0)" end)}]
        | group_by(.place)[] | "\(.[0].place) \(map(.bytes) | add)"' "$1"
}

# assert_close EXPECTED ACTUAL WHAT: to 0.1%.
assert_close() {
    assert_between $(($1 - $1 / 1000)) $(($1 + $1 / 1000)) "$2" "$3"
}

expected_bytes() {
    awk -v mark="$1" '$1 == mark { print $2 }' output | grep . || fail "the program says nothing of $1"
}

charged_bytes() {
    awk -v line="^app\\\\..*:$(marked_lines "$TRAPS" "$1")\$" '$1 ~ line { sum += $NF } END { printf "%.0f\n", sum }' lines
}

# run_traps JDK start|attached OPTIONS JAVA_ARGUMENT...
run_traps() {
    second_round "$1" "$2" "count=lines:app=app:operation=app.Traps.operation,app.Traps.request${3:+:$3}" -Xverify:all \
        -Xmx64m "$(true_bytes_flag "$1")" "${@:4}" -cp "$(fixture_classes lines)" app.Traps
    bytes_by_line profile.json >lines
}

assert_traps() {
    local mark
    for mark in first second thrown in-handler thrown-through catcher own inner outer proxy inherited large loading \
        initialiser by-new by-field thrown-after-new in-operation around-in-operation virtual-first virtual-second at-safepoints endless "$@"; do
        assert_close "$(expected_bytes "$mark")" "$(charged_bytes "$mark")" "bytes of the line $mark"
    done
    for mark in app.Traps.operation app.Traps.request; do
        assert_close "$(expected_bytes $mark)" \
            "$(jq --arg name $mark '.table_rows[] | select(.site == $name) | .values.operation_bytes // empty' profile.json)" \
            "bytes of $mark"
    done
}

# agrees_with_the_jvm JDK start|attached [JAVA_ARGUMENT...]
agrees_with_the_jvm() {
    run_traps "$1" "$2" "" "${@:3}"
    assert_traps
    assert_close "$(expected_bytes tracked)" "$(charged_bytes below-tracked)" "bytes of a method that is not tracked"
    local outside removed
    outside=$(awk '$1 !~ /^app\./ { sum += $NF } END { printf "%.0f\n", sum }' lines)
    assert_between "$(expected_bytes outside)" $(($(expected_bytes outside) + 5000000)) "$outside" "bytes outside"
    # The counts also hold what the JIT has removed, which is at most this.
    removed=$(jq '[.rows[] | select(.site == "app.Traps.callback" and .type == "int[]") | .bytes] | add' profile.json)
    local total jvm
    total=$(jq '[.rows[].bytes] | add' profile.json) jvm=$(jq .run.jvm_bytes profile.json)
    assert_between $((jvm - jvm / 1000)) $((jvm + jvm / 1000 + removed)) "$total" "the sum of all rows"
}

agrees_under_the_collector() {
    "$(java_of "$1")" "-XX:+Use$2GC" -version || skip "this JDK lacks the collector"
    COLLECTOR=$2 agrees_with_the_jvm "$1" start
}

charges_the_caller_of_a_tracked_method() {
    run_traps "$1" start track=app.Traps.tracked
    assert_traps tracked
    assert_equal 0 "$(charged_bytes below-tracked)" "bytes below the tracked method"
}

# profile_workload JDK start|attached COUNT [JAVA_ARGUMENT...]: two iterations of the loaded workload, after one that
# loads its classes.
profile_workload() {
    local settings=count=$3:app=default:file=:data=$3.json flags=("${@:4}")
    if [[ $2 == attached ]]; then flags+=("$(true_bytes_flag "$1")"); else flags+=("-agentpath:$AGENT=$settings"); fi
    start_stepping "$3" "$(java_of "$1")" -XX:+UseSerialGC -XX:-DoEscapeAnalysis -XX:-OptimizeStringConcat \
        -XX:-EliminateAutoBox "${flags[@]}" "${WORKLOAD[@]}" 3 step
    step "$3"
    [[ $2 != attached ]] || "$JTALLY" attach "${STEP_PID[$3]}" "$settings"
    request_steps "$3" 2
    wait "${STEP_PID[$3]}"
    bytes_by_line "$3.json" >"$3"
}

# Lines with a hundredth of all bytes must agree to 1%. One-off work may differ too: only count=lines charges what the JVM
# makes as it loads a class, and two JVMs do not fill their caches alike.
agrees_with_count_objects() {
    load_workload "$1" "$3" 10
    profile_workload "$1" "$2" objects "${@:4}"
    profile_workload "$1" "$2" lines "${@:4}"
    awk -v once=300000 '
        /^</ { next }
        { bytes[FILENAME, $1] = $NF; total[FILENAME] += $NF; places[$1] }
        END {
            for (place in places) {
                counted = bytes["objects", place]; metered = bytes["lines", place]
                if (counted + metered < total["objects"] / 50) continue
                compared++
                if (metered < counted * 0.99 - once || metered > counted * 1.01 + once) print place, counted, metered
            }
            if (!compared) print "no line is large enough to compare"
        }' objects lines >differences
    assert_lacks differences .
}

# JDK 8 adds a buffer twice at a collection that C1's code causes. These flags make that a large share.
is_exact_on_jdk_8() {
    agrees_with_count_objects 8 start Churn -XX:TieredStopAtLevel=1 -Xmn4m -XX:TLABSize=512k -XX:-ResizeTLAB
    assert_equal 0 "$(jq '[.rows[] | select(.estimated and .caller)] | length' lines.json)" "estimated calls"
}

estimates_calls_after_an_attach_to_jdk_8() {
    second_round 8 attached count=lines:app=app -Xmx64m -cp "$(fixture_classes lines)" app.Traps
    assert_equal '[true]' \
        "$(jq -c '[.rows[] | select(.type == "<any type>") | .estimated != null] | unique' profile.json)" \
        "whether metered rows are estimates"
}

# The loop was running at the attach, so its two lines share their thread's bytes by samples.
estimates_a_method_that_was_running() {
    second_round "$1" attached count=lines:app=app:stacks=64k -cp "$(fixture_classes lines)" app.Loop
    bytes_by_line profile.json >lines
    local mark expected
    for mark in often seldom; do
        expected=$(expected_bytes $mark)
        assert_between $((expected * 85 / 100)) $((expected * 115 / 100)) \
            "$(TRAPS=lines/app/Loop.java charged_bytes $mark)" "bytes of the line $mark"
    done
    assert_close "$(jq .run.jvm_bytes profile.json)" "$(jq '[.rows[].bytes] | add' profile.json)" "the sum of all rows"
}

# The second visit also shows that the first has left every thread's meter in order.
changes_only_the_application() {
    load_workload "$1" Churn 2
    start_stepping churn "$(java_of "$1")" -XX:+UseSerialGC "$(true_bytes_flag "$1")" "${WORKLOAD[@]}" 100 step
    step churn
    local visit
    for visit in first second; do
        "$JTALLY" attach "${STEP_PID[churn]}" \
            "count=lines:file=:data=$visit.json:timeline=10ms:+verbose.redefinition:log.file=$visit.log"
        step churn
        "$JTALLY" stop "${STEP_PID[churn]}" >stopped
        assert_contains stopped 'The original bytecode is restored\.'
        assert_contains $visit.log 'Redefined Churn$'
        assert_lacks $visit.log 'Redefined .*\.'
        assert_between $((STEP_BYTES * 9 / 10)) $((STEP_BYTES * 11 / 10)) \
            "$(jq '[.timeline.slices[].bytes] | add' $visit.json)" "bytes in the timeline of the $visit visit"
        step churn
    done
}

rewrites_real_jars() {
    "$JTALLY" verify --lines --java "$(jdk_home "$1")" /usr/share/java/h2.jar >verified
    assert_contains verified '^ +[0-9,]{3,}  linked by the JVM after rewriting'
}

for jdk in $(jdks); do
    run_test agrees_with_the_jvm "$jdk" start
    run_test agrees_with_the_jvm "$jdk" attached
    ((jdk != 8)) || run_test is_exact_on_jdk_8
    ((jdk != 8)) || run_test estimates_calls_after_an_attach_to_jdk_8
done
for flags in -Xint -XX:TieredStopAtLevel=1 -XX:-UseTLAB; do run_test agrees_with_the_jvm "$DEFAULT_JDK" start $flags; done
for workload in ${WORKLOADS:-Churn Streams GuavaIndex}; do
    run_test agrees_with_count_objects "$DEFAULT_JDK" start "$workload"
    run_test agrees_with_count_objects "$DEFAULT_JDK" attached "$workload"
done
for collector in Parallel G1 Z Shenandoah; do run_test agrees_under_the_collector "$DEFAULT_JDK" $collector; done
run_test estimates_a_method_that_was_running "$DEFAULT_JDK"
run_test changes_only_the_application "$DEFAULT_JDK"
run_test rewrites_real_jars "$DEFAULT_JDK"
run_test charges_the_caller_of_a_tracked_method "$DEFAULT_JDK"
