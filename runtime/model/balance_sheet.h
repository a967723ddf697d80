// Where a process's resident memory is, and how near it is to each limit, over time.
#ifndef JTALLY_RUNTIME_MODEL_BALANCE_SHEET_H
#define JTALLY_RUNTIME_MODEL_BALANCE_SHEET_H

#include "runtime/model/memory_parts.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    BALANCE_MOST_READINGS = 200
};

struct memory_reading {
    uint64_t time_us;                // since 1970
    uint64_t resident[MEMORY_PARTS]; // they add up to the whole
    uint64_t used[MEMORY_LIMITS];    // what counts against each limit; 0 when not known
};

// A merged profile has a list of them.
struct balance_sheet {
    char process[128];              // set by a merge
    char note[512];                 // what could not be measured
    uint64_t launched_us;           // when the process began
    uint64_t limits[MEMORY_LIMITS]; // at the last reading; 0 for none
    struct balance_sheet *next;
    size_t count;                     // at least 1
    struct memory_reading readings[]; // oldest first
};

struct memory_name {
    const char *key;   // in files and metrics
    const char *title; // for people, within a sentence
};

extern const struct memory_name balance_parts[MEMORY_PARTS], balance_limits[MEMORY_LIMITS];

// The other parts are estimates, since they share mappings.
static inline bool balance_is_measured(enum memory_part part) {
    return part == PART_HEAP || part == PART_CODE || part == PART_STACKS || part == PART_MAPPED ||
           part == PART_LIBRARIES;
}

static inline bool balance_is_count(enum memory_limit limit) {
    return limit == LIMIT_THREADS || limit == LIMIT_MAPPINGS;
}

static inline const struct memory_reading *balance_last(const struct balance_sheet *sheet) {
    return &sheet->readings[sheet->count - 1];
}

uint64_t balance_total(const struct memory_reading *reading);

// Adds a sheet of zeros to the end of the list. NULL when memory runs out.
struct balance_sheet *balance_append(struct balance_sheet **list, size_t count);

// Adds copies to the end of the list. Those that name no process get `process`, which may be NULL.
bool balance_copy(struct balance_sheet **list, const struct balance_sheet *from, const char *process);

// Cuts a sheet down to the time since an earlier one of the same run ended. Either may be NULL.
void balance_keep_since(struct balance_sheet *sheet, const struct balance_sheet *earlier);

void balance_free(struct balance_sheet **list);

#endif
