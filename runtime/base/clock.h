// The two clocks, in nanoseconds.
#ifndef JTALLY_RUNTIME_BASE_CLOCK_H
#define JTALLY_RUNTIME_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

// CLOCK_MONOTONIC for durations, or CLOCK_REALTIME for the time since 1970.
static inline uint64_t clock_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

#endif
