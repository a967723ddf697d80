#!/usr/bin/env bash
# Cross-compiles for aarch64, then runs the unit tests, and the selftest and CPU sampling on an aarch64 JVM, under qemu.
source "$(dirname "$0")/../lib.sh"
source "$ROOT/tests/lib/cpu.sh"

SYSROOT=$CACHE/aarch64
CROSS_JRE=$SYSROOT/usr/lib/jvm/default-java
CROSS_BUILD=$BUILD/aarch64

# Unpacks Debian's arm64 packages through an apt state of its own, which leaves the machine's architectures alone.
make_sysroot() {
    local package link apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures::=arm64 -o "Dir::Cache=$PWD"
        -o "Dir::State::lists=$PWD/lists" -o "Dir::State::status=$PWD/status" -o "APT::Sandbox::User=$(id -un)")
    mkdir -p lists/partial archives/partial root
    touch status
    "${apt[@]}" update
    "${apt[@]}" install --download-only --no-install-recommends default-jre-headless libcmocka-dev libjson-c-dev \
        libpcre2-dev libzip-dev uthash-dev zlib1g-dev
    for package in archives/*.deb; do dpkg-deb --extract "$package" root; done
    while read -r link; do
        ln -sfn "$SYSROOT$(readlink "$link")" "$link"
    done < <(find root -type l -lname '/*')
    mkdir -p "$CACHE"
    mv root "$SYSROOT"
}

cross_make() {
    local libraries=$SYSROOT/usr/lib/aarch64-linux-gnu
    make -C "$ROOT" --silent --jobs="$(nproc)" BUILD="$CROSS_BUILD" AR=aarch64-linux-gnu-ar \
        CC="aarch64-linux-gnu-gcc --sysroot=$SYSROOT -L$libraries -Wl,-rpath-link,$libraries" "$@"
}

[[ -d $SYSROOT ]] || make_sysroot
export QEMU_LD_PREFIX=$SYSROOT
cross_make "$CROSS_BUILD"/{jtally,libjtally.so}
# One test loads the JVM that is on the path.
PATH=$CROSS_JRE/bin:$PATH EMULATOR=qemu-aarch64 cross_make unit

printf '#!/bin/sh\nexec qemu-aarch64 "%s" "$@"\n' "$CROSS_JRE/bin/java" >java
chmod +x java
qemu-aarch64 "$CROSS_BUILD/jtally" selftest --java "$PWD/java"

cpu_sampling_walks_whole_stacks() {
    JTALLY=$PWD/jtally
    printf '#!/bin/sh\nexec qemu-aarch64 "%s" "$@"\n' "$CROSS_BUILD/jtally" >"$JTALLY"
    chmod +x "$JTALLY"
    "$SCRATCH/java" -XX:+UseSerialGC "-agentpath:$CROSS_BUILD/libjtally.so=cpu=1ms:-allocations:file=:data=p.json" \
        -cp "$CPU_CLASSES" CpuPlaces 1000 computing calling >truth
    assert_adds_up p.json
    assert_between 0 800 "$(worst_error truth all.stacks)" "the worst method's error"
    assert_contains all.stacks '^CpuPlaces.main:.*;CpuPlaces.computing:[0-9]+;CpuPlaces.mix:[0-9]+ '
    assert_contains all.stacks '^CpuPlaces.main:.*;CpuPlaces.calling:[0-9]+;[^;]*area:[0-9]+ '
}
run_test cpu_sampling_walks_whole_stacks
