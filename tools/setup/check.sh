#!/usr/bin/env bash
# check.sh CC JAVA_HOME: names the packages of build.txt that are missing. It looks for what each one provides,
# and so works on any distribution.
set -euo pipefail
read -ra cc <<<"$1"
java_home=$2

is_present() {
    case $1 in
    compiler) command -v "${cc[0]}" ;;
    jdk) [[ -x $java_home/bin/javac && -f $java_home/include/jvmti.h ]] ;;
    *.h) "${cc[@]}" -E -DPCRE2_CODE_UNIT_WIDTH=8 -include "$1" -xc /dev/null ;;
    *.a) [[ -f $("${cc[@]}" -print-file-name="$1") ]] ;;
    *) command -v "$1" ;;
    esac >/dev/null 2>&1
}

missing=()
while read -r package provides; do
    is_present "$provides" || missing+=("$package")
done < <(grep '^[a-z]' "$(dirname "$0")/build.txt")

if ((${#missing[@]})); then
    echo "jtally needs packages that are missing. On Debian: sudo apt-get install ${missing[*]}" >&2
    exit 1
fi
