#!/usr/bin/env bash
# jtally verify and jtally rewrite, on jars as they come and as they should not.
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/lib/hard.sh"

QUICK='explains_what|rewrites_for_javap'

HOME_OF_JDK=$(jdk_home "$DEFAULT_JDK")
PATH=$HOME_OF_JDK/bin:$PATH
SYNTAX=$(fixture_classes rewriter/Syntax.java)
(cd "$SYNTAX" && zip -q "$SCRATCH/syntax.jar" ./*.class)

# assert_summary COUNT LABEL: of the latest verify.
assert_summary() {
    assert_contains stdout "^ *$1  $2"
}

# verifies CLASSES OPERAND...
verifies() {
    assert_status 0 "$JTALLY" verify "${@:2}"
    assert_summary "$1" "classes read"
    assert_summary "$1" "linked by the JVM"
}

# refuses PATTERN OPERAND: both commands do, within limits on memory and time, and leave nothing behind.
refuses() {
    (
        ulimit -v 600000 -t 10
        assert_status 2 "$JTALLY" verify --no-jvm "$2"
        assert_contains stderr "$1"
        for out in out out.jar; do
            assert_status 2 "$JTALLY" rewrite "$2" $out
            assert_contains stderr "$1"
        done
    )
    assert_equal "" "$(find . -name 'out*')" "output"
}

# overwrite FILE OFFSET BYTES
overwrite() {
    printf '%b' "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

offset_of() {
    LC_ALL=C grep -obUaP "$2" "$1" | awk -F: 'NR == 1 { print $1 }'
}

explains_what_it_leaves() {
    hard_classes
    verifies 13 --java "$(java_of "$1")" "$SCRATCH/sound"
    assert_summary 3 "methods not fully counted"
    assert_contains stdout 'HugeMethod.class: not fully counted: method run\(\)V: .*size limit'
    assert_contains stdout '/FullPool.class: not fully counted: method run\(\)V: .*pool is full'
    assert_contains stdout "^JVM: $(realpath "$(jdk_home "$1")")/"
}

does_not_blame_itself_for_unlinkable_classes() {
    hard_classes
    assert_status 0 "$JTALLY" verify "$SCRATCH/unlinkable"
    assert_contains stdout 'Orphan.class: unlinkable before rewriting: .*NoClassDefFoundError: Missing'
    assert_contains stdout 'Unverifiable.class: unlinkable before rewriting: .*VerifyError.*run'
    assert_contains stdout 'FromTheFuture.class: unlinkable before rewriting: .*UnsupportedClassVersionError'
    assert_summary 3 "rewritten"
    assert_summary 0 "broken by rewriting"
}

says_when_no_jvm_checked() {
    assert_status 0 env PATH=/nonexistent JAVA_HOME= "$JTALLY" verify "$SYNTAX"
    assert_contains stderr 'no java on PATH'
    assert_contains stdout '^JVM: none'
    assert_status 2 "$JTALLY" verify --java /bin/true "$SYNTAX"
}

finds_a_jvm_in_any_folder() {
    local home
    for home in java 'jdk [a] {b,c}'; do
        mkdir "$home"
        ln -s "$HOME_OF_JDK"/* "$home"
        verifies 2 --java "$home" "$SYNTAX"
    done
}

takes_jars_as_they_come() {
    verifies 1 "$SYNTAX/Syntax.class"
    (cd "$SYNTAX" && zip -q -fz "$OLDPWD/zip64.jar" ./*.class)
    verifies 2 zip64.jar

    mkdir -p release/META-INF/versions/11 release/__MACOSX boot/BOOT-INF/lib war/WEB-INF/lib
    cp "$SYNTAX"/* release
    cp "$SYNTAX"/* release/META-INF/versions/11
    echo attributes >release/__MACOSX/._Syntax.class
    (cd release && zip -qr "../boot/BOOT-INF/lib/Multi Release.JAR" .)
    cp -r "$SYNTAX" boot/BOOT-INF/classes
    (cd boot && zip -qr0 ../war/WEB-INF/lib/boot.jar .)
    (cd war && zip -qr ../app.war .)
    verifies 6 app.war

    for jar in zip64.jar war/WEB-INF/lib/boot.jar; do
        cat - $jar <<<$'#!/bin/sh\nexec java -jar "$0"' >"launch-${jar##*/}"
    done
    cp launch-boot.jar adjusted.jar
    zip -qA adjusted.jar
    verifies 14 launch-zip64.jar launch-boot.jar adjusted.jar

    zip -q resources.jar release/__MACOSX/._Syntax.class
    assert_status 0 "$JTALLY" rewrite resources.jar empty.jar
    verifies 0 resources.jar empty.jar
}

takes_a_jmod() {
    [[ -f $HOME_OF_JDK/jmods/java.logging.jmod ]] || skip "this JDK has no jmods"
    assert_status 0 "$JTALLY" verify "$HOME_OF_JDK/jmods/java.logging.jmod"
    assert_summary '[1-9][0-9]' "in java"
    assert_summary '[1-9][0-9]*' "linked by the JVM"
}

rewrites_for_javap() {
    mkdir empty
    for out in new/ empty out.jar; do
        assert_status 0 "$JTALLY" rewrite "$SCRATCH/syntax.jar" $out
        javap -c -p -cp $out Syntax >listing
        assert_contains listing 'invokestatic .*java/lang/JTally'
    done
    "$JTALLY" rewrite "$SYNTAX/Syntax.class" One.class
    "$JTALLY" rewrite "$SYNTAX/Syntax.class" one
    cmp One.class one/Syntax.class
    assert_status 2 "$JTALLY" rewrite "$SYNTAX" new
    assert_contains stderr 'not empty'
    assert_status 2 "$JTALLY" rewrite out.jar ./out.jar
    assert_contains stderr 'both the input and the output'
}

writes_nothing_outside() {
    mkdir -p in/xx deep
    cp "$SYNTAX/Syntax.class" in/xx
    (cd in && zip -q ../plain.jar xx/Syntax.class)
    LC_ALL=C sed 's|xx/Syntax|../Syntax|g' plain.jar >climbing.jar
    assert_status 2 "$JTALLY" rewrite climbing.jar deep/out
    assert_contains stderr 'would lead outside'
    assert_equal "" "$(ls deep)"
    LC_ALL=C sed 's|xx/Syntax|/x/Syntax|g' plain.jar >absolute.jar
    "$JTALLY" rewrite absolute.jar deep/out
    assert_equal deep/out/x/Syntax.class "$(find deep -type f)"
}

leaves_nothing_when_writing_fails() {
    mkdir -p first second/Syntax.class
    cp "$SYNTAX/Syntax.class" first
    cp "$SYNTAX/Syntax.class" second/Syntax.class
    (cd first && zip -q ../clash.jar Syntax.class)
    (cd second && zip -q ../clash.jar Syntax.class/Syntax.class)
    assert_status 2 "$JTALLY" rewrite clash.jar out
    assert_contains stderr 'cannot write into out'
    [[ ! -e out ]] || fail "out was left behind"
}

names_damage() {
    refuses 'missing.jar: cannot read: No such file' missing.jar
    : >empty.jar
    refuses 'empty.jar: .* it is empty' empty.jar
    head -c 1500 "$SCRATCH/syntax.jar" >half.jar
    refuses 'half.jar: not a class or a whole archive' half.jar
    mkfifo pipe.jar
    refuses 'not a regular file' pipe.jar
    head -c 1000 "$SYNTAX/Syntax.class" >Short.class
    refuses 'Short.class: .*file offset [0-9]+: the class is cut short' Short.class

    # The only wide iinc becomes an unknown opcode.
    cp "$SYNTAX/Syntax.class" Bad.class
    overwrite Bad.class "$(offset_of Bad.class '\xC4\x84')" '\xFE'
    zip -q0 bad.jar Bad.class "$SYNTAX/Syntax.class"
    refuses 'bad.jar!/Bad.class: .*method switches\(IJ\[D\)Ljava/lang/Object;, offset [0-9]+: ' bad.jar
    assert_status 2 "$JTALLY" verify bad.jar
    assert_summary 1 "damaged before rewriting"
    assert_summary 1 "linked by the JVM"
    overwrite bad.jar "$(offset_of bad.jar 'StackMapTable')" X
    refuses 'bad.jar!/Bad.class: cannot unpack: CRC' bad.jar
}

refuses_past_its_limits() {
    truncate -s 65M Large.class
    refuses '64 MiB' Large.class
    zip -q1 large.jar Large.class
    refuses 'large.jar!/Large.class: .*64 MiB' large.jar
    cp "$SCRATCH/syntax.jar" 1.jar
    for depth in 2 3 4 5 6 7 8 9; do zip -q $depth.jar $((depth - 1)).jar; done
    verifies 2 8.jar
    refuses 'nest 8 deep' 9.jar
    # Each level holds eight copies of the one below.
    cp "$SCRATCH/syntax.jar" level.jar
    truncate -s 1M padding
    zip -q0 level.jar padding
    for depth in 1 2 3; do
        for copy in a b c d e f g h; do cp level.jar "$copy.jar"; done
        rm level.jar
        zip -q level.jar [a-h].jar
    done
    refuses '20 times its own size' level.jar
}

for jdk in $(jdks); do
    run_test explains_what_it_leaves "$jdk"
done
for test in does_not_blame_itself_for_unlinkable_classes says_when_no_jvm_checked finds_a_jvm_in_any_folder \
    takes_jars_as_they_come takes_a_jmod rewrites_for_javap writes_nothing_outside leaves_nothing_when_writing_fails \
    names_damage refuses_past_its_limits; do
    run_test $test
done
