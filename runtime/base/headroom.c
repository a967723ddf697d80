#include "runtime/base/headroom.h"

#include "runtime/base/control_groups.h"

#include <ctype.h>
#include <dirent.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#define SELF "/proc/self"

// Each leaves as much again for the program.
enum {
    DESCRIPTORS = 16,
    THREADS = 8,
    OWN_MEMORY = 16 << 20,
    MEMORY_PER_THREAD = 32 << 10,
    OWN_ADDRESSES = 192 << 20, // mostly malloc's arenas for new threads
    ADDRESSES_PER_THREAD = 256 << 10,
};

enum {
    ARENA_ADDRESSES = 64 << 20, // malloc reserves this much at a time
    STRICT_OVERCOMMIT = 2,
};

static bool allows(struct allowance allowance, uint64_t needed) {
    return needed <= allowance_left(allowance);
}

static uint64_t kilobytes_as_bytes(const char *folder, const char *name, const char *label) {
    uint64_t kilobytes = kernel_files_figure(folder, name, label);
    return kilobytes == NO_FIGURE ? NO_FIGURE : kilobytes << 10;
}

static struct allowance address_space(const char *process) {
    return (struct allowance){kilobytes_as_bytes(process, "status", "VmSize:"),
                              kernel_files_figure(process, "limits", "Max address space")};
}

static struct allowance data_space(const char *process) {
    return (struct allowance){kilobytes_as_bytes(process, "status", "VmData:"),
                              kernel_files_figure(process, "limits", "Max data size")};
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
        bool owned = isdigit((unsigned char)entry->d_name[0]) && kernel_files_figure(process, "status", "Uid:") == user;
        uint64_t threads = owned ? kernel_files_figure(process, "status", "Threads:") : 0;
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

static bool check_counts(const char *process, pid_t pid, struct problem *problem) {
    struct allowance allowance = {count_descriptors(process), kernel_files_figure(process, "limits", "Max open files")};
    if (!allows(allowance, DESCRIPTORS))
        return refuse_count(problem, "file descriptors", "ulimit -n", allowance, DESCRIPTORS);
    allowance = (struct allowance){count_threads_of_user(kernel_files_figure(process, "status", "Uid:")),
                                   kernel_files_figure(process, "limits", "Max processes")};
    if (!allows(allowance, THREADS))
        return refuse_count(problem, "threads", "ulimit -u", allowance, THREADS);
    allowance = control_groups_tightest(process, SELF, pid, GROUP_THREADS);
    return allows(allowance, THREADS) ||
           refuse_count(problem, "threads", "its control group's limit", allowance, THREADS);
}

bool headroom_check(pid_t pid, uint64_t memory, struct problem *problem) {
    // Where /proc is that of another pid namespace, our own id is another process's there.
    char process[32] = SELF;
    if (pid != getpid())
        (void)snprintf(process, sizeof process, "/proc/%d", pid);
    uint64_t threads = kernel_files_figure(process, "status", "Threads:");
    if (threads == NO_FIGURE)
        return true;
    if (!check_counts(process, pid, problem))
        return false;
    struct allowance allowance = address_space(process);
    uint64_t needed = memory + OWN_ADDRESSES + threads * ADDRESSES_PER_THREAD;
    if (!allows(allowance, needed))
        return refuse_bytes(problem, "address space", "ulimit -v", allowance, needed);
    needed = memory + OWN_MEMORY + threads * MEMORY_PER_THREAD;
    allowance = data_space(process);
    if (!allows(allowance, needed))
        return refuse_bytes(problem, "memory", "ulimit -d", allowance, needed);
    allowance = control_groups_tightest(process, SELF, pid, GROUP_MEMORY);
    return allows(allowance, needed) || refuse_bytes(problem, "memory", "its control group's limit", allowance, needed);
}

static void tighten(struct free_memory *least, uint64_t bytes, const char *limit) {
    if (bytes < least->bytes)
        *least = (struct free_memory){bytes, limit};
}

struct free_memory headroom_free_memory(void) {
    struct free_memory least = {NO_FIGURE, "no limit"};
    tighten(&least, kilobytes_as_bytes("/proc", "meminfo", "MemAvailable:"), "the machine's memory");
    if (kernel_files_figure("/proc/sys/vm", "overcommit_memory", "") == STRICT_OVERCOMMIT) {
        struct allowance committed = {kilobytes_as_bytes("/proc", "meminfo", "Committed_AS:"),
                                      kilobytes_as_bytes("/proc", "meminfo", "CommitLimit:")};
        tighten(&least, allowance_left(committed), "the machine's commit limit");
    }
    uint64_t addresses = allowance_left(address_space(SELF));
    if (addresses != NO_FIGURE)
        tighten(&least, addresses > ARENA_ADDRESSES ? addresses - ARENA_ADDRESSES : 0, "ulimit -v");
    tighten(&least, allowance_left(data_space(SELF)), "ulimit -d");
    tighten(&least, allowance_left(control_groups_tightest(SELF, SELF, getpid(), GROUP_MEMORY)),
            "its control group's limit");
    return least;
}
