// Reads a --by flag.
#ifndef JTALLY_TOOLS_ANALYSIS_CHOSEN_MEASURE_H
#define JTALLY_TOOLS_ANALYSIS_CHOSEN_MEASURE_H

#include "runtime/model/measured.h"

// The measure of this name. With no name it is bytes, or objects in a report that has no bytes, or the first measure
// of a profile that counted no allocations. Exits, with a list of the profile's measures, if it has no such measure.
struct measured chosen_measure_in(const struct snapshot *snapshot, const char *name, const char *path);

// The same measure in a second profile. Exits if that lacks it, or means something else by it.
struct measured chosen_measure_again(const struct snapshot *snapshot, struct measured first, const char *path);

static inline const struct measure *chosen_measure(struct measured measured) {
    return &measured.table->measures[measured.index];
}

#endif
