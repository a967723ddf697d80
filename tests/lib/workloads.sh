# shellcheck shell=bash disable=SC2034
# Starts the programs of fixtures/workloads.

# workload_field NAME COLUMN: from workloads.tsv.
workload_field() {
    awk -F '\t' -v name="$1" -v column="$2" '$1 == name { print $column }' "$FIXTURES/workloads/workloads.tsv"
}

# workloads JDK: the names of those that can run on it.
workloads() {
    local name lowest
    while read -r name lowest _; do
        if ((lowest <= $1)) && { [[ $name != Javac ]] || jdk_source_archive "$1" >/dev/null; }; then
            echo "$name"
        fi
    done < <(grep -v '^#' "$FIXTURES/workloads/workloads.tsv")
}

# load_workload JDK NAME [PERCENT]: sets the array WORKLOAD to the JVM's arguments, the main class last.
load_workload() {
    local jars jar path=. classes
    read -ra jars < <(workload_field "$2" 4) || fail "no workload named $2"
    for jar in "${jars[@]}"; do
        [[ $jar == - ]] || path+=:$(compgen -G "/usr/share/java/$jar" | head -n 1) || fail "$2 needs $jar"
    done
    classes=$(fixture_classes "workloads/$2.java" "$1" -cp "${path#.:}" -sourcepath "$FIXTURES/workloads")
    WORKLOAD=("-Dworkload.size=${3:-100}" -cp "$classes${path#.}")
    [[ $2 != Javac ]] || WORKLOAD+=("-Djavac.arguments=$(jdk_sources "$1" java/util/regex)")
    WORKLOAD+=("$2")
}

jdk_source_archive() {
    local home
    home=$(jdk_home "$1")
    realpath -qe "$home/lib/src.zip" || realpath -qe "$home/src.zip"
}

# jdk_sources JDK FOLDER: unpacks a folder of the JDK's own java.base, and prints a javac argument file to compile it.
jdk_sources() {
    local folder=$SCRATCH/sources-$1-${2//\//-} module=java.base/
    (($1 > 8)) || module=
    if [[ ! -d $folder ]]; then
        unzip -q "$(jdk_source_archive "$1")" "$module$2/*" -d "$folder"
        {
            echo "-nowarn -Xlint:none -proc:none -XDignore.symbol.file -XDsuppressNotes"
            [[ -z $module ]] || echo "--patch-module java.base=$folder/java.base"
            find "$folder" -name '*.java' | sort
        } >"$folder.arguments"
    fi
    echo "$folder.arguments"
}

# start_stepping NAME COMMAND...: starts a JVM that is given `step`. Its process id is left in ${STEP_PID[NAME]}.
declare -A STEP_PID STEP_INPUT STEP_OUTPUT
start_stepping() {
    local name=$1 input output
    shift
    mkfifo "$name.in" "$name.out"
    "$@" <"$name.in" >"$name.out" 2>"$name.err" &
    STEP_PID[$name]=$!
    exec {input}>"$name.in" {output}<"$name.out"
    STEP_INPUT[$name]=$input
    STEP_OUTPUT[$name]=$output
    rm "$name.in" "$name.out"
}

# request_steps NAME COUNT
request_steps() {
    printf "%$2s" "" >&"${STEP_INPUT[$1]}"
}

# await_step NAME: sets STEP_WALL, STEP_CPU, STEP_BYTES and STEP_CHECK from the next iteration to end.
await_step() {
    local line=
    until [[ $line =~ ^iter\ [0-9]+\ us=([0-9]+)\ cpu=([0-9]+)\ bytes=([0-9]+)\ check=(.*) ]]; do
        read -r -t 300 -u "${STEP_OUTPUT[$1]}" line || fail "$1 stopped: $line"$'\n'"$(tail -n 20 "$1.err")"
    done
    STEP_WALL=${BASH_REMATCH[1]} STEP_CPU=${BASH_REMATCH[2]} STEP_BYTES=${BASH_REMATCH[3]} STEP_CHECK=${BASH_REMATCH[4]}
}

step() {
    request_steps "$1" 1
    await_step "$1"
}

stop_stepping() {
    local input=${STEP_INPUT[$1]} output=${STEP_OUTPUT[$1]}
    kill -KILL "${STEP_PID[$1]}"
    wait "${STEP_PID[$1]}" 2>/dev/null || true
    exec {input}>&- {output}<&-
}
