// Keeps the promise of `divided` rows in a snapshot that is derived from others: the parts of a line add up to its
// exact bytes. Both functions return false when memory runs out.
#ifndef JTALLY_RUNTIME_MODEL_LINE_PARTS_H
#define JTALLY_RUNTIME_MODEL_LINE_PARTS_H

#include "runtime/model/snapshot.h"

// A part can shrink as samples come in, and a difference stops at zero, so the parts in `window` can add up to too
// much. Scales them to what their line gained. Estimates that divide the JVM's total are scaled in the same way.
bool line_parts_fit_window(struct snapshot *window, const struct snapshot *now, const struct snapshot *earlier);

// Where `derived` holds only some of a line's parts, or others too, they become plain estimates.
bool line_parts_loosen(struct snapshot *derived, const struct snapshot *source);

// Hands out a whole among parts in proportion to their weights, and loses nothing to rounding.
struct apportioning {
    uint64_t whole, all_weight;
    uint64_t weight_so_far; // starts at 0
};
struct totals line_parts_next(struct apportioning *apportioning, struct totals weight);

#endif
