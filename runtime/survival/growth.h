// Tells a leak from what only looks like one, by when a cohort's survivors were born.
//
// A leak has survivors from every part of the run, at an even pace. Those of a table come from one early stretch, those
// of a bounded cache from the recent past, and those of a cache that is filling come ever more slowly.
#ifndef JTALLY_RUNTIME_SURVIVAL_GROWTH_H
#define JTALLY_RUNTIME_SURVIVAL_GROWTH_H

#include "runtime/survival/live_set.h"

enum growth_kind {
    GROWTH_NONE,      // it has stopped growing, or is too small to judge
    GROWTH_BOUNDED,   // new objects replace old ones
    GROWTH_SLOWING,   // it grows, ever more slowly
    GROWTH_UNSETTLED, // it seems to grow, but its objects may be dead and not yet collected
    GROWTH_LEAK,
};

struct growth {
    enum growth_kind kind;
    // For the last two kinds.
    double bytes;      // that it has gained
    double per_second; // in bytes
    bool one_array;    // the evidence is a single array that is replaced by ever larger ones
};

struct growth growth_judge(const struct live_set *live_set, const struct cohort *cohort);

#endif
