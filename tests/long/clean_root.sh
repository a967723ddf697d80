#!/usr/bin/env bash
# clean_root.sh [TARGET...]: follows the README on a minimal Debian root, from a clone of the last commit. Needs root.
source "$(dirname "$0")/../lib.sh"

release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
# shellcheck disable=SC2016 # apt expands its own $(FIELD).
mirror=$(apt-get indextargets --format '$(REPO_URI)' "Codename: $release" | head -n 1)
debootstrap --variant=minbase --include=ca-certificates,git,make "$release" root "$mirror" >debootstrap.log ||
    fail "$(tail debootstrap.log)"
git clone --quiet "$ROOT" root/jtally

(($#)) || set -- demo test
for target; do
    # The mounts belong to the new namespace, and end with the command.
    unshare --mount --pid --fork --mount-proc="$PWD/root/proc" \
        sh -c 'mount -t devpts devpts root/dev/pts && exec chroot root "$@"' - \
        env -i HOME=/root PATH=/usr/sbin:/usr/bin:/sbin:/bin make -C /jtally "$target"
done
