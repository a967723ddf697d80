// The events that `counters=` can name, spelt as the perf tool spells them.
#ifndef JTALLY_RUNTIME_OPTIONS_COUNTER_EVENTS_H
#define JTALLY_RUNTIME_OPTIONS_COUNTER_EVENTS_H

#include "runtime/base/problem.h"
#include "runtime/options/name_list.h"

#include <stddef.h>
#include <stdint.h>

enum {
    COUNTER_EVENTS_MOST = 8
};

struct counter_event {
    const char *name, *alias; // `alias` may be NULL
    uint64_t type;            // these two are as perf_event_open takes them
    uint64_t config;
    uint64_t per_10ms;   // how many lie between two samples at cpu=10ms
    bool only_in_kernel; // it reads zero for a user who may not watch the kernel
    bool is_time;        // it counts nanoseconds
};

struct counter_choice {
    const struct counter_event *events[COUNTER_EVENTS_MOST];
    size_t count;
};

// An event that is named twice is chosen once. False if a name is unknown, or there are too many.
bool counter_events_choose(const struct name_list *names, struct counter_choice *choice, struct problem *problem);

#endif
