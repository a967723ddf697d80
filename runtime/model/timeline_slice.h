// The slices of a timeline, and its limits. runtime/model/timeline.h says how they come about.
#ifndef JTALLY_RUNTIME_MODEL_TIMELINE_SLICE_H
#define JTALLY_RUNTIME_MODEL_TIMELINE_SLICE_H

#include "runtime/model/row_key.h"
#include "runtime/model/totals.h"

enum {
    TIMELINE_MAX_SLICES = 4096,
    TIMELINE_MAX_CELLS = 64, // in one slice; the smallest fold into the two names below
    TIMELINE_MAX_PAUSES = 4096,
    TIMELINE_MAX_NAME_BYTES = 2 << 20, // names that do not fit fold in the same way
};

// 146 years: small enough that a few times can be added.
#define TIMELINE_MAX_TIME (UINT64_MAX / 4)

#define TIMELINE_OTHER_LOCATIONS "<other locations>"
#define TIMELINE_OTHER_THREADS "<other threads>"

// One timeline holds each name once, so equal names are equal pointers. A thread's name is a place with no line.
struct timeline_cell {
    const struct place *location;
    const struct place *thread;
    struct totals totals;
};

// The fastest single reading within a slice.
struct timeline_peak {
    uint64_t start, end;
    uint64_t bytes;
};

struct timeline_slice {
    uint64_t start, end;
    struct totals totals; // the sum of the cells
    struct timeline_peak peak;
    struct timeline_cell *cells;
    size_t cell_count;
};

// Every name has a number below TIMELINE_MAX_NAMES, for use as an index. A location and a thread never share one.
enum {
    TIMELINE_MAX_NAMES = 16384
};
size_t timeline_name_number(const struct place *name);

#endif
