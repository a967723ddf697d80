#include "runtime/memory/process_limits.h"

#include "runtime/base/clock.h"
#include "runtime/base/control_groups.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define SELF "/proc/self"
#define UNREACHABLE (UINT64_C(1) << 56) // version 1 of control groups spells "no limit" as a huge number

enum {
    START_TIME_FIELD = 22 // in /proc/PID/stat
};

static uint64_t or_zero(uint64_t figure) {
    return figure < UNREACHABLE ? figure : 0;
}

// `ulimit -u` and the kernel's limit also count other processes' threads, so fewer may be left than they suggest.
static uint64_t most_threads(uint64_t threads) {
    uint64_t most = kernel_files_figure("/proc/sys/kernel", "threads-max", "");
    uint64_t of_user = geteuid() ? kernel_files_figure(SELF, "limits", "Max processes") : NO_FIGURE;
    uint64_t left = allowance_left(control_groups_tightest(SELF, SELF, getpid(), GROUP_THREADS));
    return or_zero(MIN(MIN(most, of_user), left == NO_FIGURE ? NO_FIGURE : threads + left));
}

void process_limits_read(uint64_t mappings, struct memory_reading *reading, uint64_t limits[MEMORY_LIMITS]) {
    uint64_t *used = reading->used;
    used[LIMIT_ADDRESS_SPACE] = or_zero(kernel_files_figure(SELF, "status", "VmSize:")) << 10;
    limits[LIMIT_ADDRESS_SPACE] = or_zero(kernel_files_figure(SELF, "limits", "Max address space"));
    used[LIMIT_THREADS] = or_zero(kernel_files_figure(SELF, "status", "Threads:"));
    limits[LIMIT_THREADS] = most_threads(used[LIMIT_THREADS]);
    used[LIMIT_MAPPINGS] = mappings;
    limits[LIMIT_MAPPINGS] = or_zero(kernel_files_figure("/proc/sys/vm", "max_map_count", ""));
    struct allowance container = control_groups_tightest(SELF, SELF, getpid(), GROUP_MEMORY);
    limits[LIMIT_CONTAINER] = or_zero(container.limit);
    used[LIMIT_CONTAINER] = limits[LIMIT_CONTAINER] ? or_zero(container.used) : 0;
    // What other processes take lowers the limit, so it does not pass for this one's growth.
    uint64_t available = kernel_files_figure("/proc", "meminfo", "MemAvailable:");
    used[LIMIT_MACHINE] = balance_total(reading);
    limits[LIMIT_MACHINE] = available == NO_FIGURE ? 0 : used[LIMIT_MACHINE] + (available << 10);
}

uint64_t process_limits_age_us(void) {
    char line[1024];
    FILE *file = kernel_files_open(SELF, "stat");
    if (!file)
        return 0;
    // The second field is the program's name in brackets, which may hold anything.
    const char *at = fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
    fclose(file);
    for (int field = 2; at && field < START_TIME_FIELD; field++)
        at = strchr(at + 1, ' ');
    uint64_t now = clock_ns(CLOCK_BOOTTIME) / 1000;
    uint64_t start = at ? strtoull(at, NULL, 10) * 1000000 / (uint64_t)sysconf(_SC_CLK_TCK) : now;
    return now > start ? now - start : 0;
}
