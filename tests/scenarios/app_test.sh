#!/usr/bin/env bash
# The `app` option: named packages, and what `auto` chooses however the program is started.
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/lib/lines.sh"
source "$ROOT/tests/lib/service.sh"

GUAVA=/usr/share/java/guava.jar
JUNIT=/usr/share/java/junit4.jar:/usr/share/java/hamcrest.jar
CLASSES=$(fixture_classes app any -cp $GUAVA:$JUNIT)

# pack JAR MANIFEST_LINE...: of the folder `contents`.
pack() {
    mkdir -p contents/META-INF
    printf '%s\r\n' "${@:2}" >contents/META-INF/MANIFEST.MF
    (cd contents && zip -q -r -0 "../$1" .)
}

# add_program FOLDER, add_guava FOLDER: within `contents`.
add_program() {
    mkdir -p "contents/$1"
    cp -r "$CLASSES/com" "contents/$1"
}

add_guava() {
    mkdir -p "contents/$1"
    unzip -q $GUAVA 'com/google/common/base/*' -d "contents/$1"
}

# assert_own_lines start|attached REASON
assert_own_lines() {
    local objects=$((1000 * $(rounds_counted "$1")))
    assert_equal com.acme "$(jq -r .run.app profile.json)" "the packages"
    assert_charged $objects com.google.common.base.Splitter \
        "com.acme.tool.Tool.work:$(marked_line app/com/acme/tool/Tool.java library)"
    assert_charged $objects java.util.StringJoiner \
        "com.acme.util.Texts.make:$(marked_line app/com/acme/util/Texts.java own)"
    [[ -z $2 ]] || assert_contains aprof.txt "app=auto chose com.acme, which $2"
}

named_packages_are_the_program() {
    second_round "$1" "$2" 'app=com.acme.*' -cp "$CLASSES:$GUAVA" com.acme.tool.Tool
    assert_own_lines "$2" ""
    assert_lacks aprof.txt 'app=auto|matches nothing'
}

a_misspelt_package_is_pointed_out() {
    second_round "$DEFAULT_JDK" start app=com.acme.util,com.amce -cp "$CLASSES:$GUAVA" com.acme.tool.Tool
    assert_contains aprof.txt 'no class has been loaded from com.amce\.$'
    assert_charged 2000 com.google.common.base.Splitter '<library com.google.common>:0'
    "$JTALLY" report aprof.txt --threshold 0 -o again.txt
    assert_equal 2000 "$(objects_of again.txt location '<library com.google.common>' com.google.common.base.Splitter)"
    assert_status 1 profile "$DEFAULT_JDK" 'app=com\.acme' -version
    assert_contains stderr "is not the name of a package"
}

# Most of a test runner's frames are neither a site nor a method that the program calls.
the_page_knows_which_frames_are_library_code() {
    second_round "$1" start app=com.acme:stacks=1k -cp "$CLASSES:$GUAVA:$JUNIT" org.junit.runner.JUnitCore \
        com.acme.tool.Tool
    "$JTALLY" report profile.json --format html -o page.html
    sed -n '/<script id="data"/,/<\/script>/{/</!p}' page.html >data.json
    jq -r '.names[.library[]]' data.json >library
    assert_contains library '^org\.junit\.runner\.JUnitCore\.main$'
    jq -r '(.names - [.names[.library[]]])[] | select(. != "")' data.json >own
    assert_contains own '^com\.acme\.tool\.Tool\.work$'
    assert_equal 0 "$(grep -cv '^com\.acme\.' own || true)" "other names in the program's colour"
}

auto_leaves_out_what_an_executable_jar_packs() {
    add_program . && add_guava .
    pack 'my tool.jar' 'Main-Class: com.acme.tool.Tool'
    second_round "$1" "$2" app=auto -jar 'my tool.jar' an argument
    assert_own_lines "$2" "has the main class"
}

auto_sees_through_spring_boots_launcher() {
    add_program BOOT-INF/classes && add_guava BOOT-INF/lib/guava
    mkdir contents/org && cp -r "$CLASSES/org/springframework" contents/org
    pack boot.jar 'Main-Class: org.springframework.boot.loader.JarLauncher' 'Start-Class: com.acme.tool.Tool'
    second_round "$1" "$2" app=auto -jar boot.jar
    assert_own_lines "$2" "has the main class"
}

auto_asks_a_module_for_its_main_class() {
    add_program . && add_guava .
    "$(jdk_home "$1")/bin/jar" --create --file tool.jar --main-class com.acme.tool.Tool -C contents .
    second_round "$1" "$2" app=auto --module-path tool.jar --module tool
    assert_own_lines "$2" "has the main class"
}

auto_finds_tests_in_a_folder() {
    second_round "$1" "$2" app=auto -cp "$CLASSES:$GUAVA:$JUNIT" org.junit.runner.JUnitCore com.acme.tool.Tool
    assert_own_lines "$2" "is in a folder"
}

auto_finds_tests_in_a_jar() {
    add_program .
    pack tests.jar
    second_round "$1" "$2" app=auto -cp "tests.jar:$GUAVA:$JUNIT" org.junit.runner.JUnitCore com.acme.tool.Tool
    assert_own_lines "$2" "has tests"
}

# A class of org.mine is loaded from a library's jar before the one that shows the package to be the program's.
auto_does_not_depend_on_the_order_of_loading() {
    local class_path=shop.jar:library.jar:shop-late.jar paths=()
    mkdir -p 'own classes/org/mine'
    cp -r "$CLASSES/org/mine/late" 'own classes/org/mine'
    (cd "$CLASSES" && zip -q -r "$OLDPWD/shop.jar" com/acme/order && zip -q -r "$OLDPWD/library.jar" org/mine/early &&
        zip -q -r "$OLDPWD/shop-late.jar" org/mine/late)
    case $2 in
    folder) class_path='shop.jar:library.jar:own classes' ;;
    loader) class_path=shop.jar paths=(library.jar 'own classes') ;;
    esac
    profile "$1" file=:data=profile.json:app=auto -cp "$class_path" com.acme.order.Loader "${paths[@]}"
    assert_equal com.acme,org.mine "$(jq -r .run.app profile.json)" "the packages"
    assert_charged 1000 java.util.StringJoiner "org.mine.early.Early.work:$(marked_line app/org/mine/early/Early.java early)"
}

auto_finds_a_war_in_tomcat() {
    local settings=threshold=0:+threads:data=profile.json:app=auto agent=()
    [[ $2 == attached ]] || agent=("-agentpath:$AGENT=$settings")
    service_start "$1" -XX:TieredStopAtLevel=1 "${agent[@]}"
    service_get 2 >/dev/null
    [[ $2 == start ]] || "$JTALLY" attach "$TOMCAT_PID" "$settings"
    service_get 1000 >/dev/null
    tomcat_stop
    assert_equal com.acme "$(jq -r .run.app profile.json)" "the packages"
    assert_contains aprof.txt 'chose com.acme, which is in WEB-INF/classes'
    jq -r '[.rows[] | .caller // .site | select(startswith("com.acme.") | not)] | unique[]' profile.json >others
    assert_contains others '^<library org.apache.tomcat>$'
    assert_lacks others '^([^<]|<unknown)'
    assert_between 96 100 "$(jq '[.rows[] | select(.thread | test("-exec-"))] | 100 * (map(select(.caller // .site
        | startswith("com.acme.")).bytes) | add) / (map(.bytes) | add) | floor' profile.json)" "percent on own lines"
}

# `make test-app` sets EVERY_JDK, to run each in both ways on all JDKs.
if [[ -n ${EVERY_JDK:-} ]]; then
    for jdk in $(jdks); do
        for mode in start attached; do
            for test in named_packages_are_the_program auto_leaves_out_what_an_executable_jar_packs \
                auto_sees_through_spring_boots_launcher auto_finds_tests_in_a_{folder,jar}; do
                run_test "$test" "$jdk" $mode
            done
            ((jdk < 11)) || run_test auto_asks_a_module_for_its_main_class "$jdk" $mode
            ((jdk < 17)) || run_test auto_finds_a_war_in_tomcat "$jdk" $mode
        done
    done
else
    run_test named_packages_are_the_program "$DEFAULT_JDK" start
    run_test auto_leaves_out_what_an_executable_jar_packs "$(jdks | head -n 1)" attached
    run_test auto_sees_through_spring_boots_launcher "$(jdks | tail -n 1)" start
    run_test auto_finds_tests_in_a_folder "$DEFAULT_JDK" start
    run_test auto_finds_tests_in_a_jar "$DEFAULT_JDK" attached
    for jdk in $(jdks 17 | head -n 1); do run_test auto_finds_a_war_in_tomcat "$jdk" start; done
fi
for jdk in $(jdks 11 | head -n 1); do run_test the_page_knows_which_frames_are_library_code "$jdk"; done
run_test auto_does_not_depend_on_the_order_of_loading "$DEFAULT_JDK" folder
run_test auto_does_not_depend_on_the_order_of_loading "$DEFAULT_JDK" sister-jar
for jdk in $(jdks); do run_test auto_does_not_depend_on_the_order_of_loading "$jdk" loader; done
run_test a_misspelt_package_is_pointed_out
