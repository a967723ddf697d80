#!/usr/bin/env bash
# Everyday operations stay on the fast path, and still count exactly. These tests count slow paths, and time nothing.
source "$(dirname "$0")/../lib.sh"

TIMES=20000
# The JVM's own start takes this many walks at most.
FEW=2000

# slow_paths KIND: how many the agent logged at the last dump.
slow_paths() {
    grep -oE "[0-9,]+ $1" agent.log | tail -n 1 | tr -dc 0-9
}

# repeat JDK OPERATION OPTIONS [JAVA_ARGUMENT...]
repeat() {
    local classes
    classes=$(fixture_classes bench/Cliffs.java any -sourcepath "$FIXTURES/workloads")
    "$(java_of "$1")" -XX:TieredStopAtLevel=1 "-agentpath:$AGENT=threshold=0:+verbose:log.file=agent.log:$3" \
        "-Doperation=$2" -Dtimes=$TIMES -Didle.threads=20 "${@:4}" -cp "$classes" Cliffs 1
}

# walks_no_stack JDK OPERATION TYPE LOCATION [OPTIONS]
walks_no_stack() {
    repeat "$1" "$2" "${5:-library=Cliffs\$Framework}"
    # Each of JDK 8's two loaders makes a lock for loadClass.
    local expected=$TIMES
    [[ $1:$2 != 8:load-class ]] || expected=$((2 * TIMES))
    assert_between "$expected" $((expected + 100)) "$(objects_of aprof.txt location "$4" "$3")" "objects of $3"
    assert_between 0 $FEW "$(slow_paths 'stack walks')" "stack walks"
}

exceptions_that_the_jvm_makes_deep_in_a_library_keep_their_caller() {
    repeat "$1" deep-cast "library=Cliffs\$Framework"
    assert_equal $TIMES "$(objects_of aprof.txt location Cliffs.iteration java.lang.ClassCastException)"
}

a_spring_style_proxy_walks_no_stack() {
    local call
    profile "$1" app=default:data=p.json:+verbose:log.file=agent.log -cp "$(fixture_classes proxied)" Proxied
    for call in 'own call:20000' 'other call:20000' 'early call:1'; do
        assert_equal "${call#*:}" "$(jq --argjson line "$(marked_line proxied/Proxied.java "${call%:*}")" \
            '[.rows[] | select((.type | test("^(java.lang.Object|long)..$")) and (.site | test("Proxied")) and .caller_line == $line) | .objects] | add' p.json)" "$call"
    done
    assert_between 0 $FEW "$(slow_paths 'stack walks')" "stack walks"
}

histograms_stay_in_java() {
    repeat "$1" histogram histogram=1,4
    assert_contains aprof.txt 'int\[\]: .* in 20,000 .*\[histogram: 2,?500 10,?000 7,?500\]$'
    assert_between 0 $((TIMES / 2)) "$(slow_paths 'counts in C')" "counts in C"
}

# compiled_native_methods_count_directly JDK [JAVA_ARGUMENT...]
compiled_native_methods_count_directly() {
    local home type
    home=$(jdk_home "$1")
    cc -shared -fPIC -I"$home/include" -I"$home/include/linux" -o libnatives.so "$FIXTURES/jni/natives.c"
    "$(java_of "$1")" -Xbatch -XX:TieredStopAtLevel=1 "${@:2}" "-agentpath:$AGENT=threshold=0:+verbose:log.file=agent.log" \
        -cp "$(fixture_classes jni)" HotNatives "$PWD/libnatives.so"
    for type in 'long[]' HotNatives java.lang.String; do
        assert_equal 20000 "$(objects_of aprof.txt location HotNatives.first "$type")" "$type"
        assert_equal 40000 "$(objects_of aprof.txt location HotNatives.second "$type")" "$type"
    done
    assert_equal $((10000 * (16 + 24))) "$(bytes_of aprof.txt location HotNatives.first 'long[]')"
    assert_equal 20000 "$(objects_of aprof.txt location HotNatives.viaOneLine java.lang.String)"
    type=$(if (($1 == 8)); then echo 'char[]'; else echo 'byte[]'; fi)
    # "lib", ten wide characters and ".so" take 32 bytes.
    assert_equal $((20000 * (16 + 32))) "$(bytes_of aprof.txt location HotNatives.viaAnother "$type")"
    # "made in C" takes 9 bytes, or 18 on JDK 8.
    assert_equal $((20000 * ($1 == 8 ? 40 : 32))) "$(bytes_of aprof.txt location HotNatives.first "$type")"
    assert_between 0 $TIMES "$(slow_paths 'JNI objects')" "objects that JVMTI had to place"
}

native_methods_count_directly_without_fields_in_thread() {
    make_shared_archive "$1"
    compiled_native_methods_count_directly "$1" "${SHARING[@]}"
}

for jdk in $(JDKS=${JDKS:-$DEFAULT_JDK} jdks); do
    run_test walks_no_stack "$jdk" failed-future java.util.concurrent.CompletionException Cliffs.failFuture
    run_test walks_no_stack "$jdk" load-class java.lang.Object Cliffs.loadClass
    run_test walks_no_stack "$jdk" deep-catch 'int[]' Cliffs.iteration
    run_test walks_no_stack "$jdk" deep-reflect java.lang.reflect.InvocationTargetException Cliffs.iteration
    run_test walks_no_stack "$jdk" proxy 'java.lang.Object[]' Cliffs.callProxy
    run_test walks_no_stack "$jdk" proxy 'java.lang.Object[]' Cliffs.callProxy +callers
    run_test walks_no_stack "$jdk" annotation 'long[]' Cliffs.readAnnotation +callers
    run_test exceptions_that_the_jvm_makes_deep_in_a_library_keep_their_caller "$jdk"
    run_test a_spring_style_proxy_walks_no_stack "$jdk"
    run_test histograms_stay_in_java "$jdk"
    run_test compiled_native_methods_count_directly "$jdk"
    run_test native_methods_count_directly_without_fields_in_thread "$jdk"
done
