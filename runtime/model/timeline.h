// Allocation over time, by location and thread, in bounded memory.
//
// A timeline is a row of slices that follow each other without gaps. Each reading of the counters adds one. Once the
// row is full, each new slice makes two older neighbours join: the pair whose joining moves the fewest bytes in time.
// Steady and idle stretches therefore lose their detail first, and the edges of bursts last. Totals and peaks survive.
//
// Times are nanoseconds since the origin. Nothing here locks.
#ifndef JTALLY_RUNTIME_MODEL_TIMELINE_H
#define JTALLY_RUNTIME_MODEL_TIMELINE_H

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

// One garbage-collection pause, or several that were joined to save room.
struct timeline_pause {
    uint64_t start, end; // of the first and of the last
    uint64_t count;
    uint64_t paused;  // the sum of their lengths
    uint64_t longest; // the length of the longest
};

struct timeline_clock {
    uint64_t origin;   // nanoseconds since 1970
    uint64_t period;   // as asked for
    uint64_t observed; // time under observation; after a merge, the sum over the processes
    uint64_t readings;
    uint64_t merged_readings; // those that were interrupted, and so carried into the next
};

struct timeline;

// Every function that allocates returns NULL or false when memory runs out.
struct timeline *timeline_new(uint64_t origin, uint64_t period);
struct timeline *timeline_copy(const struct timeline *timeline);
void timeline_free(struct timeline *timeline); // takes NULL

// Adds to the open slice. The strings are copied; `thread` may be NULL. Short of memory, it folds the names.
void timeline_add(struct timeline *timeline, struct place location, const char *thread, struct totals totals);
void timeline_add_cells(struct timeline *timeline, const struct timeline_cell *cells, size_t count); // of another one

// Closes the open slice at `end`. A NULL `peak` makes the slice its own. If `end` is not past timeline_end, or memory
// runs out, the slice stays open and the result is false.
bool timeline_close_slice(struct timeline *timeline, uint64_t end, const struct timeline_peak *peak);

// Pauses are kept in order of their start.
void timeline_add_pause(struct timeline *timeline, struct timeline_pause pause);

// A new timeline that holds both, lined up by wall-clock time. Either may be NULL, but not both.
struct timeline *timeline_merge(const struct timeline *first, const struct timeline *second);

// What `later` has gained since `earlier`, which is an earlier copy of it. Its origin is that copy's end.
struct timeline *timeline_since(const struct timeline *later, const struct timeline *earlier);

const struct timeline_clock *timeline_clock(const struct timeline *timeline);
void timeline_set_clock(struct timeline *timeline, struct timeline_clock clock);
uint64_t timeline_achieved_period(const struct timeline *timeline); // the mean time between trusted readings
double timeline_merged_share(const struct timeline *timeline);      // from 0 to 1

uint64_t timeline_end(const struct timeline *timeline);
size_t timeline_slice_count(const struct timeline *timeline);
const struct timeline_slice *timeline_slice(const struct timeline *timeline, size_t index);
size_t timeline_find(const struct timeline *timeline, uint64_t time); // the first slice that ends after `time`
double timeline_peak_rate(const struct timeline_peak *peak);          // in bytes a second
size_t timeline_pause_count(const struct timeline *timeline);
const struct timeline_pause *timeline_pause(const struct timeline *timeline, size_t index);

#endif
