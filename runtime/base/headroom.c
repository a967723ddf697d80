#include "runtime/base/headroom.h"

#include <ctype.h>
#include <dirent.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NO_FIGURE UINT64_MAX

// Each leaves as much again for the program.
enum {
    DESCRIPTORS = 16,
    THREADS = 8,
    OWN_MEMORY = 16 << 20,
    MEMORY_PER_THREAD = 32 << 10,
    OWN_ADDRESSES = 192 << 20, // mostly malloc's arenas for new threads
    ADDRESSES_PER_THREAD = 256 << 10,
};

// The files of one controller of control groups, in version 2 or 1.
struct controller {
    const char *name; // as /proc/PID/cgroup and the mount point spell it
    const char *limit, *usage;
    const char *reclaimable[2]; // lines of memory.stat
};

static const struct controller memory_controllers[] = {
    {"", "memory.max", "memory.current", {"inactive_file ", "active_file "}},
    {"memory", "memory.limit_in_bytes", "memory.usage_in_bytes", {"total_inactive_file ", "total_active_file "}},
};
static const struct controller thread_controllers[] = {
    {"", "pids.max", "pids.current", {NULL}},
    {"pids", "pids.max", "pids.current", {NULL}},
};

struct allowance {
    uint64_t used, limit;
};

static FILE *open_in(const char *folder, const char *name) {
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path ? fopen(path, "re") : NULL;
}

// The number on the first line that starts with `label`. A word such as "unlimited" or "max" gives NO_FIGURE.
static uint64_t read_figure(const char *folder, const char *name, const char *label) {
    FILE *file = open_in(folder, name);
    if (!file)
        return NO_FIGURE;
    uint64_t figure = NO_FIGURE;
    for (char line[256]; fgets(line, sizeof line, file);) {
        if (strncmp(line, label, strlen(label)) != 0)
            continue;
        const char *value = line + strlen(label) + strspn(line + strlen(label), " \t");
        figure = isdigit((unsigned char)*value) ? strtoull(value, NULL, 10) : NO_FIGURE;
        break;
    }
    fclose(file);
    return figure;
}

static bool allows(struct allowance allowance, uint64_t needed) {
    return allowance.limit == NO_FIGURE || allowance.used == NO_FIGURE || allowance.used + needed <= allowance.limit;
}

static bool find_group(const char *process, const struct controller *controller, char folder[PATH_MAX]) {
    FILE *groups = open_in(process, "cgroup");
    if (!groups)
        return false;
    bool found = false;
    for (char line[PATH_MAX / 2]; !found && fgets(line, sizeof line, groups);) {
        line[strcspn(line, "\n")] = '\0';
        char *path = line;
        strsep(&path, ":");
        const char *name = strsep(&path, ":");
        if ((found = path && strcmp(name, controller->name) == 0))
            (void)snprintf(folder, PATH_MAX, "/sys/fs/cgroup/%s%s", controller->name, path);
    }
    fclose(groups);
    return found;
}

static struct allowance read_group(const char *folder, const struct controller *controller) {
    struct allowance group = {read_figure(folder, controller->usage, ""), read_figure(folder, controller->limit, "")};
    for (size_t i = 0; group.used != NO_FIGURE && i < 2 && controller->reclaimable[i]; i++) {
        uint64_t cached = read_figure(folder, "memory.stat", controller->reclaimable[i]);
        group.used -= cached <= group.used ? cached : 0;
    }
    return group;
}

// Each of the group's ancestors limits it too. In a container, the topmost folder is the container's own group.
static bool groups_allow(const char *process, const struct controller versions[2], uint64_t needed,
                         struct allowance *refusing) {
    char folder[PATH_MAX];
    for (const struct controller *controller = versions; controller < versions + 2; controller++) {
        if (!find_group(process, controller, folder))
            continue;
        for (; strlen(folder) > strlen("/sys/fs"); *strrchr(folder, '/') = '\0')
            if (!allows(*refusing = read_group(folder, controller), needed))
                return false;
    }
    return true;
}

static uint64_t count_descriptors(const char *process) {
    char path[64];
    (void)snprintf(path, sizeof path, "%s/fd", process);
    DIR *folder = opendir(path);
    if (!folder)
        return NO_FIGURE;
    uint64_t count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += entry->d_name[0] != '.';
    closedir(folder);
    return count;
}

// `ulimit -u` counts the threads of all of a user's processes, and does not bind root.
static uint64_t count_threads_of_user(uint64_t user) {
    DIR *processes = user ? opendir("/proc") : NULL;
    if (!processes)
        return NO_FIGURE;
    uint64_t count = 0;
    for (const struct dirent *entry; (entry = readdir(processes));) {
        char process[PATH_MAX];
        (void)snprintf(process, sizeof process, "/proc/%s", entry->d_name);
        bool owned = isdigit((unsigned char)entry->d_name[0]) && read_figure(process, "status", "Uid:") == user;
        uint64_t threads = owned ? read_figure(process, "status", "Threads:") : 0;
        count += threads == NO_FIGURE ? 0 : threads;
    }
    closedir(processes);
    return count;
}

static bool refuse_count(struct problem *problem, const char *things, const char *limit, struct allowance allowance,
                         int needed) {
    return problem_set(problem,
                       "it has too few %s left: %" PRIu64 " of %" PRIu64 " are in use (%s), and %d more are needed",
                       things, allowance.used, allowance.limit, limit, needed);
}

static bool refuse_bytes(struct problem *problem, const char *what, const char *limit, struct allowance allowance,
                         uint64_t needed) {
    return problem_set(
        problem, "it has too little %s left: %.0f MB of %.0f MB are in use (%s), and %.0f MB more are needed", what,
        headroom_megabytes(allowance.used), headroom_megabytes(allowance.limit), limit, headroom_megabytes(needed));
}

static bool check_counts(const char *process, struct problem *problem) {
    struct allowance allowance = {count_descriptors(process), read_figure(process, "limits", "Max open files")};
    if (!allows(allowance, DESCRIPTORS))
        return refuse_count(problem, "file descriptors", "ulimit -n", allowance, DESCRIPTORS);
    allowance = (struct allowance){count_threads_of_user(read_figure(process, "status", "Uid:")),
                                   read_figure(process, "limits", "Max processes")};
    if (!allows(allowance, THREADS))
        return refuse_count(problem, "threads", "ulimit -u", allowance, THREADS);
    return groups_allow(process, thread_controllers, THREADS, &allowance) ||
           refuse_count(problem, "threads", "its control group's limit", allowance, THREADS);
}

bool headroom_check(pid_t pid, uint64_t memory, struct problem *problem) {
    char process[32];
    (void)snprintf(process, sizeof process, "/proc/%d", pid);
    uint64_t threads = read_figure(process, "status", "Threads:");
    uint64_t kilobytes = read_figure(process, "status", "VmSize:");
    if (threads == NO_FIGURE || kilobytes == NO_FIGURE)
        return true;
    if (!check_counts(process, problem))
        return false;
    struct allowance allowance = {kilobytes << 10, read_figure(process, "limits", "Max address space")};
    uint64_t needed = memory + OWN_ADDRESSES + threads * ADDRESSES_PER_THREAD;
    if (!allows(allowance, needed))
        return refuse_bytes(problem, "address space", "ulimit -v", allowance, needed);
    needed = memory + OWN_MEMORY + threads * MEMORY_PER_THREAD;
    return groups_allow(process, memory_controllers, needed, &allowance) ||
           refuse_bytes(problem, "memory", "its control group's limit", allowance, needed);
}
