// What each method holds outside the heap, in the text format of Prometheus.
#ifndef JTALLY_RUNTIME_FORMATS_OFFHEAP_METRICS_H
#define JTALLY_RUNTIME_FORMATS_OFFHEAP_METRICS_H

#include "runtime/model/snapshot.h"

#include <stdio.h>

// Writes the `most` largest of each measure that the snapshot has. False when memory runs out.
bool offheap_metrics_write(FILE *out, const struct snapshot *snapshot, size_t most);

#endif
