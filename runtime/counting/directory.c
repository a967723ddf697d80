#include "runtime/counting/directory.h"

#include "runtime/base/pages.h"

enum {
    INTS_PER_CACHE_LINE = 16,
    CACHE_LINES = DIRECTORY_SLOTS / INTS_PER_CACHE_LINE
};

static _Atomic intptr_t *entries;

const void *directory_open(void) {
    if (!entries)
        entries = pages_reserve(DIRECTORY_SLOTS * sizeof *entries, PAGES_DIRECTORY);
    return (const void *)entries;
}

uint32_t directory_slot(const struct counter_table *table) {
    return table->number % CACHE_LINES * INTS_PER_CACHE_LINE + table->number / CACHE_LINES;
}

uint32_t directory_enter(const struct counter_table *table) {
    uint32_t slot = directory_slot(table);
    entries[slot] = (intptr_t)table - (intptr_t)counters_empty_table();
    return slot;
}

struct counter_table *directory_find(uint32_t slot) {
    return (struct counter_table *)((intptr_t)counters_empty_table() + (slot < DIRECTORY_SLOTS ? entries[slot] : 0));
}
