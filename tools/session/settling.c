#include "tools/session/settling.h"

#include "runtime/base/clock.h"
#include "runtime/base/units.h"
#include "tools/jvm/process.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

// A busy program has its first methods compiled within milliseconds, so an idle one need not be watched for long.
#define FIRST_STRETCH_NS (150 * UNITS_MILLISECOND)
#define STRETCH_NS (750 * UNITS_MILLISECOND)

enum {
    QUIET_SHARE = 10 // the compilers are busy for under one part in this many
};

static bool read_line(pid_t pid, const char *thread, const char *file, char *line, int size) {
    char name[NAME_MAX + 32];
    snprintf(name, sizeof name, "task/%s/%s", thread, file);
    FILE *in = process_open(pid, name);
    bool read = in && fgets(line, size, in);
    if (in)
        fclose(in);
    return read;
}

// Waiting for a processor counts too, or a loaded machine would seem to have settled.
static uint64_t busy_time_of(pid_t pid, const char *thread) {
    char line[128], *rest;
    if (!read_line(pid, thread, "comm", line, sizeof line) || !(strstr(line, " Compiler") || strstr(line, "JVMCI")) ||
        !read_line(pid, thread, "schedstat", line, sizeof line))
        return 0;
    uint64_t running = strtoull(line, &rest, 10);
    return running + strtoull(rest, NULL, 10);
}

static uint64_t busy_time_of_compilers(pid_t pid) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    DIR *threads = opendir(path);
    uint64_t sum = 0;
    for (const struct dirent *thread; threads && (thread = readdir(threads));)
        sum += busy_time_of(pid, thread->d_name);
    if (threads)
        closedir(threads);
    return sum;
}

bool settling_is_over(void *context) {
    struct settling *settling = context;
    uint64_t now = clock_ns(CLOCK_MONOTONIC), length = now - settling->since_ns;
    if (settling->is_over || length < (settling->was_busy ? STRETCH_NS : FIRST_STRETCH_NS))
        return settling->is_over;
    uint64_t busy = busy_time_of_compilers(settling->pid);
    // The sum falls when a spare compiler thread ends, which says nothing about the others.
    if (settling->since_ns) {
        settling->is_over = busy >= settling->busy_ns && (busy - settling->busy_ns) * QUIET_SHARE < length;
        settling->was_busy = true;
    }
    settling->since_ns = now;
    settling->busy_ns = busy;
    return settling->is_over;
}
