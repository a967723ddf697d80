# shellcheck shell=bash
# Compiles and runs Java programs for scenarios. JDK is a version number, such as 21.

# java_of JDK: the launcher's path. Start a background JVM with it, so that $! is the JVM itself.
java_of() {
    local home
    home=$(jdk_home "$1") || fail "JDK $1 is not installed"
    echo "$home/bin/java"
}

# profile JDK AGENT_OPTIONS JAVA_ARGUMENT...: runs a JVM under the agent, with every class verified.
profile() {
    timeout -k 5 "${JVM_SECONDS:-180}" "$(java_of "$1")" -Xverify:all "-agentpath:$AGENT${2:+=$2}" "${@:3}"
}

# make_shared_archive JDK: sets SHARING to the flags that make a JVM insist on it.
make_shared_archive() {
    local archive=(-XX:+UnlockDiagnosticVMOptions -XX:SharedArchiveFile=classes.jsa)
    "$(java_of "$1")" "${archive[@]}" -Xshare:dump >/dev/null
    # shellcheck disable=SC2034
    SHARING=("${archive[@]}" -Xshare:on)
}

# fixture_classes PATH [JDK [JAVAC_ARGUMENT...]]: compiles fixtures/PATH, a folder or one file, and prints the folder
# of its classes, which is shared and must not be changed. With no JDK, or "any", they run on Java 8 and later.
fixture_classes() {
    local jdk=${2:-any} options=("${@:3}") sources javac classes partial
    mapfile -t sources < <(find "$FIXTURES/$1" -name '*.java' | sort)
    ((${#sources[@]})) || fail "no Java sources in fixtures/$1"
    if [[ $jdk == any ]]; then
        jdk=$DEFAULT_JDK
        ((jdk == 8)) || options+=(-source 8 -target 8 -Xlint:-options)
    fi
    javac=$(java_of "$jdk")c
    # The checksum covers the neighbours of a single file, which -sourcepath may bring in.
    classes=$BUILD/fixtures/${1//\//-}-$jdk-$(cat "${sources[@]}" "${sources[0]%/*}"/*.java - <<<"${options[*]}" |
        cksum | cut -d' ' -f1)
    if [[ ! -d $classes ]]; then
        mkdir -p "$BUILD/fixtures"
        partial=$(mktemp -d "$classes.XXXXXX")
        chmod a+rx "$partial"
        "$javac" -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC -g -encoding UTF-8 -proc:none "${options[@]}" \
            -d "$partial" "${sources[@]}" >&2 || fail "fixtures/$1 does not compile"
        # Another scenario may have finished the same classes first.
        mv -T "$partial" "$classes" 2>/dev/null || rm -rf "$partial"
    fi
    echo "$classes"
}

# true_bytes_flag JDK: for a test that trusts the JVM's own figure, which JDK 8 overstates for C1's code.
# Later JDKs get a default, as an empty argument would be taken for the main class.
true_bytes_flag() {
    if (($1 == 8)); then echo -XX:-FastTLABRefill; else echo -XX:+UseTLAB; fi
}
