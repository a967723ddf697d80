#!/usr/bin/env bash
# install.sh LIST...: installs what is missing of the Debian packages in LIST.txt, and says so.
# The list "jdks" stands for the JDKs to test on, which come from conda-forge where micromamba is installed.
set -euo pipefail
here=$(dirname "$0")
source "$here/jdks.sh"

is_installed() {
    [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null) == installed* ]]
}

install_packages() {
    local package missing=() as_root=()
    if ! command -v apt-get >/dev/null; then
        echo "No apt-get here, so assuming that the equivalents of these Debian packages are installed: $*"
        return
    fi
    for package; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing missing packages: ${missing[*]}"
    ((EUID == 0)) || as_root=(sudo)
    local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
    if ! { "${apt[@]}" update && "${apt[@]}" install --no-install-recommends "${missing[@]}" >/dev/null; }; then
        echo "Could not install them. As root, run: apt-get install ${missing[*]}" >&2
        return 1
    fi
}

install_jdks() {
    local version
    for version in $(missing_jdks); do
        if ! command -v micromamba >/dev/null; then
            echo "JDK $version is missing: install micromamba, or set JDK${version}_HOME, to test on it."
        elif ! conda_prefix "jdk-$version" "openjdk=$version" >/dev/null; then
            echo "JDK $version could not be installed." >&2
        fi
    done
}

packages=()
for list; do
    [[ $list == jdks ]] || mapfile -t -O "${#packages[@]}" packages < <(awk '/^[a-z]/ { print $1 }' "$here/$list.txt")
done
install_packages "${packages[@]}"
[[ " $* " != *" jdks "* ]] || install_jdks
