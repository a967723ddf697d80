# shellcheck shell=bash
# Puts a body of real classes through every check. Each function works on the folder `classes`.

# gather_jars FILE_OR_FOLDER...: a link to a jar that is itself gathered counts once.
gather_jars() {
    local jar count=0
    mkdir -p classes
    while read -r jar; do
        ln -s "$jar" "classes/$((count++))-${jar##*/}"
    done < <(find -H "$@" -name '*.jar' -exec realpath -eq {} + | sort -u)
    ((count > 0)) || fail "no jars in $*"
}

# gather_jdk JDK: also lists the names of its classes in the file `names`.
gather_jdk() {
    local home
    home=$(jdk_home "$1")
    if (($1 == 8)); then
        gather_jars "$home/jre/lib" "$home/lib/tools.jar"
        for jar in classes/*; do unzip -Z1 "$jar"; done >entries
    else
        "$home/bin/jimage" extract --include 'regex:.*\.class' --dir classes "$home/lib/modules"
        find classes -type f | cut -d/ -f3- >entries
    fi
    sed -n '/module-info/d; s/\.class$//p' entries | tr / . | sort -u >names
}

cross_check() {
    if jdk_home 25 >/dev/null; then
        "$(java_of 25)" -XX:+UseSerialGC -cp "$(fixture_classes rewriter/CrossCheck.java 25)" CrossCheck classes "$1"
    else
        echo "not cross-checked: JDK 25 is not installed"
    fi
    rm "$1"
}

# CHECKS narrows the work to some of: verify, live, frames, stress, agent.
is_wanted() {
    [[ " ${CHECKS:-$1} " == *" $1 "* ]]
}

# check_classes JDK
check_classes() {
    if is_wanted verify; then
        "$JTALLY" verify --java "$(jdk_home "$1")" classes
    fi
    if is_wanted live; then
        "$JTALLY" verify --live --java "$(jdk_home "$1")" classes
    fi
    if is_wanted frames; then
        "$JTALLY" rewrite classes rewritten.jar >/dev/null
        cross_check rewritten.jar
    fi
    if is_wanted stress; then
        "$BUILD/tests/corpus/stress" "$(jdk_home "$1")" classes stressed.jar
        cross_check stressed.jar
    fi
}

# link_under_agent JDK: only its own loaders may define java.*, so the JDK is also verified as the agent rewrites it.
link_under_agent() {
    local program=(-cp "$(fixture_classes rewriter/LinkEach.java):$(jdk_home "$1")/lib/tools.jar" LinkEach names)
    (($1 == 8)) || program=(--add-modules ALL-SYSTEM "${program[@]}")
    "$(java_of "$1")" -Xverify:all "${program[@]}" >plain
    JVM_SECONDS=900 profile "$1" "" "${program[@]}" >profiled
    assert_same plain profiled
    echo "linked under the agent: $(grep -c ^linked profiled) of $(wc -l <names)"
}
