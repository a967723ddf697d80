// Reaches into a process's view of the system, which in a container is not ours. Whatever is found there is untrusted.
#ifndef JTALLY_TOOLS_CONTAINER_INSIDE_H
#define JTALLY_TOOLS_CONTAINER_INSIDE_H

#include <stdbool.h>
#include <sys/types.h>

struct identity {
    uid_t user;
    gid_t group;
};

// `kind` is as in /proc/PID/ns, such as "net".
bool inside_has_own_namespace(pid_t pid, const char *kind);

// Whether a path can mean another file to the process than it does to us.
bool inside_has_own_files(pid_t pid);

// Opens an absolute path as the process spells it, or returns -1 with errno set. If the process has its own files, no
// symbolic link is followed: one that starts with a slash would lead to ours.
int inside_open(pid_t pid, const char *path, int flags);

// Root acts as this user and group from now on; for others nothing changes. Returns who it was before.
struct identity inside_become(struct identity wanted);

#endif
