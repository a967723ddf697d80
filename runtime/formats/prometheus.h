// A run's totals in the text format of Prometheus.
#ifndef JTALLY_RUNTIME_FORMATS_PROMETHEUS_H
#define JTALLY_RUNTIME_FORMATS_PROMETHEUS_H

#include "runtime/model/snapshot.h"

#include <stdio.h>

enum {
    PROMETHEUS_TOP_LOCATIONS = 20,
    PROMETHEUS_MOST_LOCATIONS = 100,
};

// The locations that have series. One gets its series once it is among the top ones, and keeps them until all places
// are taken and it is the smallest. Starts out zeroed.
struct prometheus_series {
    struct location_series {
        char *method;
        struct totals totals, estimated;
    } locations[PROMETHEUS_MOST_LOCATIONS];
    size_t count;
    struct totals totals, estimated;
};

// Give it the snapshots of one run. No counter is ever less than it was the time before. False when memory runs out.
bool prometheus_write(FILE *out, const struct snapshot *snapshot, struct prometheus_series *series);

void prometheus_forget(struct prometheus_series *series);

#endif
