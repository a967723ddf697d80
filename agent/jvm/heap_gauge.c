#include "agent/jvm/heap_gauge.h"

#include "agent/jvm/hotspot.h"
#include "agent/jvm/perf_counters.h"

static const volatile int64_t *eden_used, *eden_size, *old_used, *old_limit;
static const uint64_t *heap_limit;

bool heap_gauge_open(void) {
    eden_used = perf_counters_find("sun.gc.generation.0.space.0.used");
    eden_size = perf_counters_find("sun.gc.generation.0.space.0.capacity");
    old_used = perf_counters_find("sun.gc.generation.1.space.0.used");
    old_limit = perf_counters_find("sun.gc.generation.1.space.0.maxCapacity");
    heap_limit = hotspot_flag("MaxHeapSize", false);
    return old_used && old_limit && *old_limit > 0 && heap_limit;
}

// Survivor spaces are left out, because a heap can run out while they stand empty. A collector with regions gives the
// whole heap as the old generation's limit.
double heap_gauge_share(void) {
    double used = (double)*old_used + (eden_used ? (double)*eden_used : 0);
    double room = (double)*old_limit + (eden_size ? (double)*eden_size : 0);
    return used / (room < (double)*heap_limit ? room : (double)*heap_limit);
}
