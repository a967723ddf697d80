// The limits that control groups, of version 1 or 2, put on a process. The reader may be in other namespaces than it.
#ifndef JTALLY_RUNTIME_BASE_CONTROL_GROUPS_H
#define JTALLY_RUNTIME_BASE_CONTROL_GROUPS_H

#include "runtime/base/kernel_files.h"

#include <sys/types.h>

enum group_resource {
    GROUP_MEMORY, // in bytes, without the file cache, which Linux takes back when it must
    GROUP_THREADS,
};

// Of the process's group and all the ancestors that can be seen, the one that has least left. `process` and `reader`
// are the folders in /proc of `pid` and of the caller.
struct allowance control_groups_tightest(const char *process, const char *reader, pid_t pid,
                                         enum group_resource resource);

#endif
