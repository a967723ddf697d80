#include "agent/jvm/perf_counters.h"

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

static const void *find(const char *name, uint8_t type) {
    const struct perf_prologue *const *memory = hotspot_static("PerfMemory", "_prologue");
    const struct perf_prologue *prologue = memory ? *memory : NULL;
    if (!prologue || prologue->major_version != 2)
        return NULL;
    const char *at = (const char *)prologue + prologue->first_entry;
    for (int32_t i = 0; i < prologue->entries; i++) {
        const struct perf_entry *entry = (const void *)at;
        if (entry->length <= 0) // another thread is still adding it
            break;
        if (entry->type == type && strcmp(at + entry->name_offset, name) == 0)
            return at + entry->value_offset;
        at += entry->length;
    }
    return NULL;
}

const volatile int64_t *perf_counters_find(const char *name) {
    return find(name, 'J');
}

const char *perf_counters_find_text(const char *name) {
    return find(name, 'B');
}
