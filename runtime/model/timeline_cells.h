// Lists of timeline cells. Each cell holds one reference to each of its two names.
#ifndef JTALLY_RUNTIME_MODEL_TIMELINE_CELLS_H
#define JTALLY_RUNTIME_MODEL_TIMELINE_CELLS_H

#include "runtime/model/timeline_names.h"

enum {
    TIMELINE_CELLS_MOST_REDUCED = 1024 // at once; a power of two
};

// Sorts by name, adds up cells of the same names and folds the smallest until at most `limit` are left. A small cell
// gives up its thread before its location. Returns the new count; the sum of the totals is unchanged.
size_t timeline_cells_reduce(struct timeline_names *names, struct timeline_cell *cells, size_t count, size_t limit);

// The bytes that would be shown on the wrong side of the border between two neighbours, were they one slice.
double timeline_cells_displacement(const struct timeline_slice *earlier, const struct timeline_slice *later);

#endif
