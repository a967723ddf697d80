// Sorts this process's mappings by what they are for, and adds up their resident bytes.
#ifndef JTALLY_RUNTIME_MEMORY_MAPPINGS_H
#define JTALLY_RUNTIME_MEMORY_MAPPINGS_H

#include "runtime/model/memory_parts.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

// What the mappings do not say about themselves.
struct landmarks {
    uint64_t heap_start, heap_end;
    uint64_t own_code; // any address in jtally's library
};

struct mapping_totals {
    // Anonymous memory that could be anything is PART_UNEXPLAINED, and malloc's arenas are PART_MALLOC_USED.
    uint64_t resident[MEMORY_PARTS];
    uint64_t heap_committed, arena_size, unexplained_size;
    uint64_t count;
    bool heap_has_views; // ZGC maps each page up to three times, and here it counts once
};

// `list` is /proc/self/smaps, with `pagemap` -1. Or it is /proc/self/maps, and then the pages of each mapping are
// looked up in `pagemap`: all of a small one, and a sample of a large one.
struct mapping_totals mappings_add_up(FILE *list, int pagemap, const struct landmarks *landmarks);

// Chooses between the two. For smaps, Linux walks a whole mapping while it keeps other threads from mapping memory,
// which takes a second for a heap of 100 GB. False if neither can be read.
bool mappings_survey(const struct landmarks *landmarks, struct mapping_totals *totals);

#endif
