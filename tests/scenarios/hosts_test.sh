#!/usr/bin/env bash
# The agent inside real containers, beside other agents, and on every object layout.
# By default each runs on one or two JDKs. `make hosts` sets EVERY_JDK, and runs the whole matrix on each.
# shellcheck disable=SC2016
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/tomcat.sh"

JARS=/usr/share/java

# chosen LOWEST: the JDKs to run on.
chosen() {
    if [[ -n ${EVERY_JDK:-} ]]; then jdks "$1"; elif ((DEFAULT_JDK >= $1)); then echo "$DEFAULT_JDK"; fi
}

# make_jar FILE CLASSES MANIFEST_LINE...
make_jar() {
    printf '%s\n' "${@:3}" >manifest
    "$(jdk_home "$DEFAULT_JDK")/bin/jar" cfm "$1" manifest -C "$2" .
}

serves_and_redeploys_in_tomcat() {
    tomcat_start "$1" -Xverify:all "-agentpath:$AGENT=threshold=0"
    for deployment in 1 2 3; do
        ((deployment == 1)) || tomcat_redeploy
        assert_equal 50 "$(tomcat_get 50 | grep -c "^total 5050 deployment $deployment$")" "answers"
    done
    tomcat_stop
    assert_lacks tomcat.log 'SEVERE|Error'
    assert_equal 15000 "$(objects_of aprof.txt location ShopServlet.doGet 'ShopServlet$Item')"
}

work_classes() {
    fixture_classes rewriter/agents any -cp $JARS/byte-buddy.jar
}

assert_work_counted() {
    assert_equal "$1" "$(objects_of aprof.txt type 'Work$Item')" "items"
    assert_equal "$1" "$(objects_of aprof.txt location Work.make 'java.lang.Object[]')" "arrays charged to their caller"
}

runs_in_jboss_modules() {
    (($1 < 24)) || skip "Debian's JBoss Modules sets a security policy, which this JDK forbids"
    mkdir -p modules/work/main
    make_jar modules/work/main/work.jar "$(work_classes)"
    echo '<module xmlns="urn:jboss:module:1.9" name="work"><main-class name="Work"/>
          <resources><resource-root path="work.jar"/></resources></module>' >modules/work/main/module.xml
    profile "$1" threshold=0 -cp $JARS/jboss-modules.jar org.jboss.modules.Main -mp modules work
    assert_work_counted 1000
}

runs_in_felix() {
    local classes felix=$JARS/org.apache.felix.framework.jar:$JARS/osgi.core.jar
    classes=$(fixture_classes hosts/felix any -cp $felix)
    make_jar shop.jar "$classes" 'Bundle-ManifestVersion: 2' 'Bundle-SymbolicName: shop' \
        'Bundle-Activator: shop.Activator' 'Import-Package: org.osgi.framework'
    profile "$1" threshold=0 -cp "$classes:$felix" FelixHost shop.jar >output
    assert_equal 2 "$(grep -c '^started in org.apache.felix' output)" "starts"
    assert_equal 2000 "$(objects_of aprof.txt type 'shop.Activator$Item')"
}

# beside JDK before|after OTHER_AGENT JAVA_ARGUMENT...: the other agent is named before or after ours.
beside() {
    local ours=-agentpath:$AGENT=threshold=0 agents
    if [[ $2 == before ]]; then agents=("$3" "$ours"); else agents=("$ours" "$3"); fi
    timeout 180 "$(java_of "$1")" -Xverify:all "${agents[@]}" "${@:4}"
}

counts_once_with_jacoco() {
    unzip -q $JARS/org.jacoco.agent.jar jacocoagent.jar
    beside "$1" "$2" '-javaagent:jacocoagent.jar=includes=Work*' -cp "$(work_classes)" Work 2>errors
    assert_lacks errors 'Exception|Error'
    assert_contains jacoco.exec 'Work\$Item'
    assert_work_counted 1000
}

counts_once_with_byte_buddy() {
    make_jar advised.jar "$(work_classes)" 'Premain-Class: Advised' 'Can-Retransform-Classes: true'
    beside "$1" "$2" -javaagent:advised.jar -Dnet.bytebuddy.experimental=true -cp $JARS/byte-buddy.jar Advised >output
    assert_equal "advised 1000" "$(<output)"
    assert_work_counted 3000
}

counts_once_with_jfr() {
    profile "$1" threshold=0 -cp "$(fixture_classes rewriter/Recorded.java "$1")" Recorded >output
    assert_contains output '^events 1000$'
    assert_equal 3000 "$(objects_of aprof.txt type 'Recorded$Item')"
}

sizes_agree_with_the_jvm() {
    local jdk=$1 flags=(-XX:+UnlockExperimentalVMOptions "${@:2}")
    "$(java_of "$jdk")" "${flags[@]}" -version || skip "this JVM lacks a flag"
    [[ -f $SCRATCH/layouts.jar ]] ||
        make_jar "$SCRATCH/layouts.jar" "$(fixture_classes rewriter/Layouts.java)" 'Premain-Class: Layouts'
    profile "$jdk" threshold=0 "${flags[@]}" "-javaagent:$SCRATCH/layouts.jar" Layouts >output
    assert_lacks output 'WARNING|FATAL'
    grep -P '^\d+\t' output | sort >expected
    report_rows aprof.txt | awk -F '\t' -v OFS='\t' 'NF == 5 && $3 == "type" && $5 == "Layouts.make" {
        print $1, $2, $4 }' | sort >counted
    assert_same expected counted
    assert_equal $((2001 * 26)) "$(awk '{ objects += $2 } END { print objects }' counted)" "objects"
}

layout_matrix() {
    local jdk=$1 collector layout
    local layouts=(-Xmx128m -Xmx33g "-Xmx1g -XX:-UseCompressedOops" "-Xmx1g -XX:ObjectAlignmentInBytes=16"
        "-Xmx1g -XX:-UseCompressedOops -XX:-UseCompressedClassPointers")
    ((jdk < 25)) || layouts+=("-Xmx1g -XX:+UseCompactObjectHeaders")
    local collectors=(Serial Parallel G1 Z Shenandoah)
    for collector in "${!collectors[@]}"; do
        for layout in "${!layouts[@]}"; do
            # The diagonal has each collector and each layout once.
            [[ -n ${EVERY_JDK:-} ]] || ((collector == layout % ${#collectors[@]})) || continue
            # shellcheck disable=SC2086
            run_test sizes_agree_with_the_jvm "$jdk" "-XX:+Use${collectors[collector]}GC" ${layouts[layout]}
        done
    done
    run_test sizes_agree_with_the_jvm "$jdk" -Xcheck:jni
}

for jdk in $(chosen 11); do
    run_test serves_and_redeploys_in_tomcat "$jdk"
    run_test runs_in_jboss_modules "$jdk"
    run_test counts_once_with_jfr "$jdk"
done
for jdk in $(chosen 8); do
    run_test runs_in_felix "$jdk"
    for order in before after; do
        run_test counts_once_with_jacoco "$jdk" $order
        run_test counts_once_with_byte_buddy "$jdk" $order
    done
done
for jdk in $(if [[ -n ${EVERY_JDK:-} ]]; then jdks; else jdks | tail -n 1; fi); do
    layout_matrix "$jdk"
done
