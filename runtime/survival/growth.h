// Tells a leak from what only looks like one, by when a cohort's survivors were born.
//
// A leak has survivors from every part of the run, at an even pace. Those of a table come from one early stretch, those
// of a bounded cache from the recent past, and those of a cache that is filling come ever more slowly. A backlog has
// the survivors of a bounded cache, and runtime/survival/backlog.h tells the two apart.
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
    bool backlog;      // its old objects die, but more slowly than new ones come
};

struct growth growth_judge(const struct live_set *live_set, const struct cohort *cohort);

// Whether growth over this stretch is more than a warm-up or one busy phase, by bytes allocated or by time.
bool growth_has_lasted(const struct live_set *live_set, struct moment start, struct moment end, bool by_work);

#endif
