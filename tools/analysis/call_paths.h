// Call paths for flame graphs. Totals stay exact: sampled stacks only divide each row's totals among them.
#ifndef JTALLY_TOOLS_ANALYSIS_CALL_PATHS_H
#define JTALLY_TOOLS_ANALYSIS_CALL_PATHS_H

#include "runtime/model/measured.h"

#define CALL_PATHS_UNSAMPLED "<no sampled stack>"

// Room for a library method and a site below the deepest stack.
#define CALL_PATHS_MAX_DEPTH (SNAPSHOT_MAX_FRAMES + 2)

// A table has no more paths than this many for each row, and two for each sampled stack.
#define CALL_PATHS_PER_ROW 4

// The frames and figures are valid only during the call.
struct call_path {
    const struct row_key *key;  // its type, if it has one, is the leaf, which `frames` leaves out
    const struct place *frames; // root first, with interned names
    size_t depth;
    const struct figure *figures;            // one for each measure of the table
    const struct row *row;                   // of allocation only, and otherwise NULL
    struct totals totals;                    // of allocation only: the same as `figures`
    bool unsampled;                          // no sampled stack was found, so the frames are the short stack
    const struct distribution *distribution; // of a table's row; NULL for allocation
};

typedef void call_path_visitor(const struct call_path *path, void *context);

// Visits each row once for each of its stacks. An allocation with none goes under the stacks of its caller. What is
// left has the short stack of caller, library method and site, under CALL_PATHS_UNSAMPLED if its thread has other
// samples. The same frames can come more than once. The figures of all the paths add up to the table's.
void call_paths_walk_table(const struct snapshot *snapshot, const struct measure_table *table, call_path_visitor *visit,
                           void *context);

// The same for allocation, with only real frames and no label.
void call_paths_walk(const struct snapshot *snapshot, call_path_visitor *visit, void *context);

#endif
