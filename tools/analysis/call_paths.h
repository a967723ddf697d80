// Call paths for flame graphs. Totals stay exact: sampled stacks only divide each row's totals among them.
#ifndef JTALLY_TOOLS_ANALYSIS_CALL_PATHS_H
#define JTALLY_TOOLS_ANALYSIS_CALL_PATHS_H

#include "runtime/model/snapshot.h"

struct call_path {
    const struct row *row;      // its type is the leaf, which `frames` leaves out
    const struct place *frames; // root first, with interned names; valid only during the call
    size_t depth;
    struct totals totals;
};

// Visits each row once for each of its stacks or, with none, once as caller, library method and site. The same frames
// can come more than once. The totals of all the paths add up to the snapshot's.
void call_paths_walk(const struct snapshot *snapshot, void (*visit)(const struct call_path *path, void *context),
                     void *context);

#endif
