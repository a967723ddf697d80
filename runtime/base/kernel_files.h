// Reads figures from the text files under /proc and /sys.
#ifndef JTALLY_RUNTIME_BASE_KERNEL_FILES_H
#define JTALLY_RUNTIME_BASE_KERNEL_FILES_H

#include <stdint.h>
#include <stdio.h>

#define NO_FIGURE UINT64_MAX

FILE *kernel_files_open(const char *folder, const char *name);

// The number on the first line that starts with `label`. A word such as "unlimited" or "max" gives NO_FIGURE.
uint64_t kernel_files_figure(const char *folder, const char *name, const char *label);

// Either can be NO_FIGURE.
struct allowance {
    uint64_t used, limit;
};

// NO_FIGURE if there is no limit, or none that can be read.
static inline uint64_t allowance_left(struct allowance allowance) {
    if (allowance.limit == NO_FIGURE || allowance.used == NO_FIGURE)
        return NO_FIGURE;
    return allowance.limit > allowance.used ? allowance.limit - allowance.used : 0;
}

#endif
