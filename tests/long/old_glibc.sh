#!/usr/bin/env bash
# Uses the tarball in a root that holds only glibc 2.17, a JDK and the tarball itself.
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/driven.sh"

# shellcheck disable=SC2016
ENTER='set -e
    root=$1 glibc=$2 jdk=$3 && shift 3
    mkdir -p "$root/$jdk" "$root/lib64" "$root/proc" "$root/dev" "$root/tmp"
    mount --bind "$glibc/lib64" "$root/lib64"
    mount --rbind "$jdk" "$root/$jdk"
    mount --rbind /proc "$root/proc"
    mount --rbind /dev "$root/dev"
    exec chroot "$root" "$@"'

# prepare_root JDK: sets OLD to a command that runs another in that root.
prepare_root() {
    local home
    home=$(jdk_home "$1")
    [[ $home == "$CACHE"/* ]] || skip "only conda-forge's JDKs are known to run on glibc 2.17"
    mkdir -p root/jtally
    tar -xzf "$BUILD"/jtally-*-linux-*.tar.gz -C root/jtally --strip-components=1
    OLD=(unshare --map-root-user --mount sh -c "$ENTER" - "$PWD/root" "$(old_glibc_root)" "${home%/lib/jvm}")
    "${OLD[@]}" /lib64/libc.so.6 >version
    assert_contains version 'version 2\.17'
}

passes_the_selftest() {
    prepare_root "$1"
    "${OLD[@]}" /jtally/bin/jtally selftest --java "$(java_of "$1")"
}

attaches_and_reads_jars() {
    prepare_root "$1"
    cp -r "${DRIVEN[2]}" root/app
    DRIVEN[2]=/app
    LAUNCHER=("${OLD[@]}")
    driven_start "$1"
    root/jtally/bin/jtally attach "$PID" threshold=0 cpu=1ms +live data=p.json
    order items=21
    root/jtally/bin/jtally stop "$PID"
    driven_end
    assert_equal 21 "$(objects_of aprof.txt type Item)"
    cp p.json /usr/share/java/asm.jar root
    "${OLD[@]}" /jtally/bin/jtally report /p.json --threshold 0 >report.txt
    assert_equal 21 "$(objects_of report.txt type Item)"
    "${OLD[@]}" /jtally/bin/jtally rewrite /asm.jar /rewritten.jar
    unzip -tq root/rewritten.jar
}

for jdk in $(jdks | sed -n '1p; $p' | uniq); do
    run_test passes_the_selftest "$jdk"
    run_test attaches_and_reads_jars "$jdk"
done
