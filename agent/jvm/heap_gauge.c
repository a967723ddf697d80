#include "agent/jvm/heap_gauge.h"

#include "agent/jvm/hotspot.h"

#include <string.h>

// The layout of version 2 of the counters' memory, which has not changed since JDK 5.
struct perf_prologue {
    uint32_t magic;
    uint8_t byte_order, major_version, minor_version, accessible;
    int32_t used, overflow;
    int64_t changed_at;
    int32_t first_entry, entries;
};

struct perf_entry {
    int32_t length, name_offset, vector_length;
    uint8_t type, flags, units, variability;
    int32_t value_offset;
};

static const volatile int64_t *eden_used, *eden_size, *old_used, *old_limit;
static const uint64_t *heap_limit;

static const int64_t *find_counter(const struct perf_prologue *prologue, const char *name) {
    const char *at = (const char *)prologue + prologue->first_entry;
    for (int32_t i = 0; i < prologue->entries; i++) {
        const struct perf_entry *entry = (const void *)at;
        if (entry->length <= 0) // another thread is still adding it
            break;
        if (entry->type == 'J' && strcmp(at + entry->name_offset, name) == 0)
            return (const void *)(at + entry->value_offset);
        at += entry->length;
    }
    return NULL;
}

bool heap_gauge_open(void) {
    const struct perf_prologue *const *prologue = hotspot_static("PerfMemory", "_prologue");
    if (!prologue || !*prologue || (*prologue)->major_version != 2)
        return false;
    eden_used = find_counter(*prologue, "sun.gc.generation.0.space.0.used");
    eden_size = find_counter(*prologue, "sun.gc.generation.0.space.0.capacity");
    old_used = find_counter(*prologue, "sun.gc.generation.1.space.0.used");
    old_limit = find_counter(*prologue, "sun.gc.generation.1.space.0.maxCapacity");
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
