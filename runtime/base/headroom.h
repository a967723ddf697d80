// Whether Linux would give a process what profiling it takes: descriptors, threads, memory and address space.
#ifndef JTALLY_RUNTIME_BASE_HEADROOM_H
#define JTALLY_RUNTIME_BASE_HEADROOM_H

#include "runtime/base/problem.h"

#include <stdint.h>
#include <sys/types.h>

// `memory` is what is needed beyond the agent's own. A limit that cannot be read counts as none.
bool headroom_check(pid_t pid, uint64_t memory, struct problem *problem);

static inline double headroom_megabytes(uint64_t bytes) {
    return (double)bytes / (1 << 20);
}

#endif
