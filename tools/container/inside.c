#include "tools/container/inside.h"

#include "tools/base/cli.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool differs_from_ours(pid_t pid, const char *entry) {
    char path[64];
    struct stat ours;
    struct stat theirs;
    snprintf(path, sizeof path, "/proc/self/%s", entry);
    if (stat(path, &ours) != 0)
        return false;
    snprintf(path, sizeof path, "/proc/%d/%s", pid, entry);
    return stat(path, &theirs) == 0 && (ours.st_dev != theirs.st_dev || ours.st_ino != theirs.st_ino);
}

bool inside_has_own_namespace(pid_t pid, const char *kind) {
    char entry[16];
    snprintf(entry, sizeof entry, "ns/%s", kind);
    return differs_from_ours(pid, entry);
}

bool inside_has_own_files(pid_t pid) {
    return inside_has_own_namespace(pid, "mnt") || differs_from_ours(pid, "root");
}

static int descend(int folder, const char *name, int flags) {
    errno = EINVAL;
    int next = strcmp(name, "..") == 0 ? -1 : openat(folder, name, flags | O_NOFOLLOW | O_CLOEXEC);
    int cause = errno;
    close(folder);
    errno = cause;
    return next;
}

int inside_open(pid_t pid, const char *path, int flags) {
    if (!inside_has_own_files(pid))
        return open(path, flags | O_CLOEXEC);
    char root[32];
    snprintf(root, sizeof root, "/proc/%d/root", pid);
    char *copy = strdup(path + 1);
    cli_need_memory(copy != NULL);
    int reached = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    for (char *rest = copy; rest && reached >= 0;) {
        const char *name = strsep(&rest, "/");
        reached = descend(reached, name, rest ? O_PATH | O_DIRECTORY : flags);
    }
    free(copy);
    return reached;
}

struct identity inside_become(struct identity wanted) {
    struct identity before = {geteuid(), getegid()};
    if (getuid() == 0 && (seteuid(0) != 0 || setegid(wanted.group) != 0 || seteuid(wanted.user) != 0))
        cli_fail("cannot act as user %u: %s", wanted.user, strerror(errno));
    return before;
}
