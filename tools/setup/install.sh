#!/usr/bin/env bash
# install.sh LIST...: installs what is missing of the Debian packages in LIST.txt, and says so.
# A package marked "unpacked" would install a service, so its files only go into the cache.
# The list "jdks" stands for the JDKs to test on, which come from conda-forge where micromamba is installed.
set -euo pipefail
here=$(dirname "$0")
source "$here/jdks.sh"

is_installed() {
    [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null) == installed* ]]
}

apt_get() {
    local as_root=()
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@"
}

install_packages() {
    local package missing=()
    if ! command -v apt-get >/dev/null; then
        echo "No apt-get here, so assuming that the equivalents of these Debian packages are installed: $*"
        return
    fi
    for package; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing missing packages: ${missing[*]}"
    if ! { apt_get update && apt_get install --no-install-recommends "${missing[@]}" >/dev/null; }; then
        echo "Could not install them. As root, run: apt-get install ${missing[*]}" >&2
        return 1
    fi
}

unpack_package() {
    local folder=$CACHE/unpacked/$1
    if [[ -d $folder ]] || ! command -v apt-get >/dev/null; then return; fi
    echo "Unpacking $1 into $folder"
    mkdir -p "$folder.partial"
    apt_get update
    (cd "$folder.partial" && apt-get -qq -o APT::Sandbox::User=root download "$1" && dpkg-deb --extract "$1"_*.deb files)
    mv -T "$folder.partial/files" "$folder"
    rm -r "$folder.partial"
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

packages=() unpacked=()
for list; do
    [[ $list != jdks ]] || continue
    while read -r package note; do
        if [[ $note == unpacked ]]; then unpacked+=("$package"); else packages+=("$package"); fi
    done < <(grep '^[a-z]' "$here/$list.txt")
done
install_packages "${packages[@]}"
for package in "${unpacked[@]}"; do unpack_package "$package"; done
[[ " $* " != *" jdks "* ]] || install_jdks
