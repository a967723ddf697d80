#!/usr/bin/env bash
# Builds a copy of the working tree, packages it in every way, deletes the copy, and uses what each package installed.
source "$(dirname "$0")/../lib.sh"

JAVA_HOME=$(jdk_home "$DEFAULT_JDK")
export JAVA_HOME PATH=$JAVA_HOME/bin:$PATH
INSTALLED="$SCRATCH/a prefix"

# Without optimisation, which compiles fastest.
plain_make() {
    env -u BUILD -u MAKEFLAGS CFLAGS=-O0 make --silent --jobs="$(nproc)" "$@"
}

# The files as they are now, committed or not, without those that git ignores.
copy_working_tree() {
    mkdir "$1"
    git -C "$ROOT" ls-files -z --cached --others --exclude-standard |
        tar -C "$ROOT" --create --null --files-from=- --ignore-failed-read | tar -C "$1" --extract
    git -C "$1" init --quiet
    git -C "$1" add --all
}

builds_and_packages_the_working_tree() {
    git -C "$ROOT" rev-parse --quiet --verify HEAD || skip "this is not a git checkout"
    copy_working_tree copy
    cd copy
    plain_make
    plain_make install "PREFIX=$INSTALLED"
    plain_make dist DIST_GLIBC=own # `make test-old-glibc` tests the other kind
    ! command -v dpkg-shlibdeps || plain_make deb
    assert_equal "" "$(git ls-files --modified --others --exclude-standard)" "files left in the copy"
    find build -maxdepth 1 \( -name '*.tar.gz' -o -name '*.deb' \) -exec mv -t "$SCRATCH" {} +

    plain_make install "DESTDIR=$PWD/staged" PREFIX=/opt/tools
    [[ -x staged/opt/tools/bin/jtally ]]
    touch staged/opt/tools/bin/another
    plain_make uninstall "DESTDIR=$PWD/staged" PREFIX=/opt/tools
    assert_equal staged/opt/tools/bin/another "$(find staged -type f -o -name '*jtally*')" "left by uninstall"
    cd ..
    rm -rf copy
}

# works_from PREFIX
works_from() {
    local file
    for file in share/java/jtally-test.jar share/man/man1/jtally.1 share/bash-completion/completions/jtally \
        share/doc/jtally/{LICENSE,NOTICES}; do
        [[ -s $1/$file || -s $1/$file.gz ]] || fail "no $file"
    done
    ln -s "$1/bin/jtally" linked
    ./linked run threshold=0 -- java -cp "$(fixture_classes docs)" com.example.App
    assert_equal 20 "$(objects_of aprof.txt type java.util.ArrayList com.example.App.labels)"
    "$1/bin/jtally" selftest
}

works_once_installed() {
    [[ -d $INSTALLED ]] || skip "nothing was installed"
    works_from "$INSTALLED"
}

works_from_the_tarball() {
    [[ -d $INSTALLED ]] || skip "nothing was packaged"
    mkdir moved
    tar -xzf "$SCRATCH"/jtally-*.tar.gz -C moved --strip-components=1
    works_from "$PWD/moved"
}

works_from_the_debian_package() {
    local package
    package=$(compgen -G "$SCRATCH/jtally_*.deb") || skip "no Debian package was made"
    dpkg-deb --field "$package" Depends >depends
    assert_contains depends 'libc6 .*libzip'
    dpkg-deb --extract "$package" root
    works_from "$PWD/root/usr"
}

agent_needs_only_libc_and_exports_only_entry_points() {
    # The loader and libm are parts of the C library, and every JVM has loaded both.
    assert_equal libc.so.6 "$(objdump -p "$AGENT" | awk '$1 == "NEEDED" && $2 !~ /^(ld-linux|libm\.so)/ { print $2 }')"
    nm --dynamic --extern-only --defined-only --format=just-symbols "$AGENT" >exported
    assert_contains exported '^Agent_OnLoad$'
    assert_equal "" "$(grep -Ev '^Agent_On(Load|Attach|Unload)$' exported)" "other exported symbols"
}

names_a_missing_package() {
    assert_status 2 plain_make -C "$ROOT" "BUILD=$PWD/build" "JAVA_HOME=$PWD"
    assert_contains stderr 'apt-get install default-jdk-headless$'
    assert_lacks stderr 'jvmti.h|jni.h|javac'
}

completions() {
    local COMP_WORDS=(jtally "$@") COMP_CWORD=$# COMPREPLY
    _jtally "$JTALLY" "${!#}"
    echo "${COMPREPLY[*]}"
}

completes_commands_and_flags() {
    source "$ROOT/tools/package/completion.bash"
    assert_equal selftest "$(completions self)"
    assert_equal --format "$(completions report --form)"
    assert_equal "" "$(completions report a.js)" "completions that stand before file names"
}

manual_covers_commands_flags_and_options() {
    assert_contains "$BUILD/jtally.1" '^\.SS selftest$'
    assert_contains "$BUILD/jtally.1" '\\-\\-max\\-bytes'
    assert_contains "$BUILD/jtally.1" 'histogram\.file'
}

run_test builds_and_packages_the_working_tree
run_test works_once_installed
run_test works_from_the_tarball
run_test works_from_the_debian_package
run_test agent_needs_only_libc_and_exports_only_entry_points
run_test names_a_missing_package
run_test completes_commands_and_flags
run_test manual_covers_commands_flags_and_options
