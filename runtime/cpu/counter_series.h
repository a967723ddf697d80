// Readings of the counters over time, each summed over all threads, in bounded memory. Nothing here locks.
#ifndef JTALLY_RUNTIME_CPU_COUNTER_SERIES_H
#define JTALLY_RUNTIME_CPU_COUNTER_SERIES_H

#include "runtime/base/time_series.h"
#include "runtime/model/measure_table.h"
#include "runtime/options/counter_events.h"

enum {
    COUNTER_SERIES_MOST = 1024
};

struct counter_reading {
    uint64_t time_us; // since 1970
    uint64_t totals[COUNTER_EVENTS_MOST];
};

// All zero is an empty one. When it is full, it drops the reading that its neighbours predict best, so steady
// stretches lose their detail first.
struct counter_series {
    struct time_series kept;
    size_t counters;
    struct counter_reading readings[COUNTER_SERIES_MOST];
};

// A reading that is not later than the last is ignored. A total that has gone down, as an estimate can, stays level.
void counter_series_add(struct counter_series *series, struct counter_reading reading, size_t counters);

// Adds a point for what was counted between each two readings. False when memory runs out.
bool counter_series_copy(const struct counter_series *series, size_t counters, struct measure_table *into);

#endif
