#!/usr/bin/env bash
# What the JDK allocates in intrinsics, in native code and inside the JVM.
source "$(dirname "$0")/../lib.sh"

# tier_rows JDK TIER: what each task of Intrinsics allocated, by calling line, site and type.
tier_rows() {
    local flags
    read -ra flags <<<"$(tier_flags "$2")"
    [[ $2 == c2 ]] && flags+=(-Dwarm-up=2500) || flags+=(-Dwarm-up=300)
    profile "$1" "+threads:data=$2.json" "${flags[@]}" -cp "$(fixture_classes jdk_work)" Intrinsics >"$2.tasks"
    jq -r '[.rows[] | select((.thread | IN("main", "warm-up") | not) and (.caller // .site | test("^Intrinsics")))
        | .key = [.thread, .caller_line, .via, .site, .type]] | group_by(.key)[]
        | .[0].key + [(map(.objects) | add), (map(.bytes) | add)] | @tsv' "$2.json" >"$2"
}

intrinsics_count_alike_in_every_tier() {
    local tier
    for tier in interpreter c1 c2; do
        tier_rows "$1" "$tier"
    done
    assert_same <(cut -d' ' -f1 interpreter.tasks | sort) <(cut -f1 interpreter | sort -u)
    assert_same interpreter c1
    assert_same interpreter c2
}

# adds_up JDK CLASS_PATH PROGRAM: C1 removes no allocation, so each task's count must be the JVM's own figure.
adds_up() {
    local task real counted missed=0
    profile "$1" +threads:data=profile.json -XX:TieredStopAtLevel=1 "$(true_bytes_flag "$1")" -cp "$2" "$3" >tasks
    assert_contains tasks '^handles '
    while read -r task real; do
        counted=$(jq --arg task "$task" '[.rows[] | select(.thread == $task).bytes] | add' profile.json)
        echo "$task: counted $counted of $real"
        ((counted * 1000 >= real * 995 && counted * 1000 <= real * 1001)) || missed=1
    done <tasks
    ((!missed)) || fail "a task's count is too far from the JVM's"
}

everyday_work_adds_up_to_the_jvms_figure() {
    adds_up "$1" "$(fixture_classes jdk_work)" Everyday
}

hidden_classes_add_up_under_stable_names() {
    local rounds
    rounds=$(fixture_classes jdk_work)
    adds_up "$1" "$rounds:$(fixture_classes modern "$1" -cp "$rounds")" Modern
    jq -r '.rows[] | .type, .site, .via, .caller' profile.json >names
    assert_contains names 'Modern[$]+Lambda'
    assert_lacks names '0x|Lambda[$/][0-9]|MH[0-9/]'
}

jni_allocations_are_charged_to_the_native_method() {
    local home
    home=$(jdk_home "$1")
    cc -shared -fPIC -I"$home/include" -I"$home/include/linux" -o libnatives.so "$FIXTURES/jni/natives.c"
    profile "$1" threshold=0 -Xcheck:jni -cp "$(fixture_classes jni)" Natives "$PWD/libnatives.so" >output
    # JDK 8's own launcher earns a warning.
    "$(java_of "$1")" -Xcheck:jni -cp "$(fixture_classes jni)" Natives "$PWD/libnatives.so" >plain
    assert_same plain output
    assert_equal 100 "$(objects_of aprof.txt location Natives.make 'long[]')"
    assert_equal 9600 "$(bytes_of aprof.txt location Natives.make 'long[]')"
    assert_equal 100 "$(objects_of aprof.txt location Natives.make 'Natives[]')"
    assert_equal 200 "$(objects_of aprof.txt location Natives.make Natives)"
    assert_equal 100 "$(objects_of aprof.txt type java.lang.String Natives.make)"
    assert_equal 100 "$(objects_of aprof.txt type java.lang.String Natives.refuse)"
    assert_equal 100 "$(objects_of aprof.txt type java.lang.ArithmeticException)"
    assert_equal 100 "$(objects_of aprof.txt location Natives.main java.lang.NegativeArraySizeException)"
}

for jdk in $(jdks); do
    run_test jni_allocations_are_charged_to_the_native_method "$jdk"
    run_test intrinsics_count_alike_in_every_tier "$jdk"
    run_test everyday_work_adds_up_to_the_jvms_figure "$jdk"
done
for jdk in $(jdks 17); do
    run_test hidden_classes_add_up_under_stable_names "$jdk"
done
