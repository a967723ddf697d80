// Whether Linux would give a process what profiling it takes: descriptors, threads, memory and address space.
#ifndef JTALLY_RUNTIME_BASE_HEADROOM_H
#define JTALLY_RUNTIME_BASE_HEADROOM_H

#include "runtime/base/problem.h"

#include <stdint.h>
#include <sys/types.h>

// `memory` is what is needed beyond the agent's own. A limit that cannot be read counts as none.
bool headroom_check(pid_t pid, uint64_t memory, struct problem *problem);

struct free_memory {
    uint64_t bytes;
    const char *limit; // the one that leaves least, for a message
};

// How much more this process can take from malloc, and use, before a call fails or Linux kills it.
struct free_memory headroom_free_memory(void);

static inline double headroom_megabytes(uint64_t bytes) {
    return (double)bytes / (1 << 20);
}

#endif
