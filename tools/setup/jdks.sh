# shellcheck shell=bash
# Finds JDKs and the programs that come from conda-forge. Sourced by the set-up script and by the tests.

SUPPORTED_JDKS="8 11 17 21 25"
CACHE=${JTALLY_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/jtally}

# jdk_home N: prints the home of JDK N, or fails. JDK<N>_HOME, such as JDK21_HOME, names one kept elsewhere.
jdk_home() {
    local chosen=JDK$1_HOME home
    for home in "${!chosen:-}" "$CACHE/jdk-$1/lib/jvm" "$CACHE/jdk-$1" /usr/lib/jvm/java-"$1"-openjdk*; do
        if [[ -n $home && -x $home/bin/javac ]]; then
            echo "$home"
            return
        fi
    done
    home=${JAVA_HOME:-$(realpath -q "$(command -v javac)" | sed 's|/bin/javac$||')}
    [[ -x $home/bin/javac ]] && grep -Eqs "^JAVA_VERSION=\"(1\.)?$1[.\"]" "$home/release" && echo "$home"
}

# jdks [LOWEST]: prints the installed JDK versions, from LOWEST on. JDKS="17 25" narrows the choice.
jdks() {
    local version
    for version in ${JDKS:-$SUPPORTED_JDKS}; do
        if ((version >= ${1:-0})) && jdk_home "$version" >/dev/null; then
            echo "$version"
        fi
    done
}

# The JDK for tests that need only one: 17 where it is installed, else the newest.
default_jdk() {
    jdks | awk '$1 == 17 { found = 1 } END { print found ? 17 : $1 }'
}

missing_jdks() {
    local version
    for version in ${JDKS:-$SUPPORTED_JDKS}; do
        jdk_home "$version" >/dev/null || echo "$version"
    done
}

# conda_prefix NAME SPEC...: prints the cache folder NAME, having installed the packages there if it was missing.
conda_prefix() {
    local prefix=$CACHE/$1
    shift
    if [[ ! -s $prefix/conda-meta/history ]]; then
        echo "Installing $* from conda-forge into $prefix" >&2
        micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2 || return
    fi
    echo "$prefix"
}

# Both print a folder, having installed it if it was missing: the tarball's libraries, and a root with glibc 2.17.
old_glibc_prefix() {
    local platform
    platform=$(uname -m)
    conda_prefix old-glibc "sysroot_linux-${platform/x86_64/64}=2.17" libzip json-c zlib
}

old_glibc_root() {
    echo "$(old_glibc_prefix)/$(uname -m)-conda-linux-gnu/sysroot"
}
