// The sums of a table's measures by location, type, thread, process or method, largest first.
#ifndef JTALLY_TOOLS_ANALYSIS_RANKING_H
#define JTALLY_TOOLS_ANALYSIS_RANKING_H

#include "runtime/model/measured.h"

enum ranking_view {
    RANKING_BY_LOCATION, // the line that is charged, with its types as parts
    RANKING_BY_TYPE,
    RANKING_BY_THREAD,
    RANKING_BY_PROCESS,
    RANKING_BY_METHOD, // every method on a stack; its figures are those of the stacks that end in it
    RANKING_BY_LINE,   // the same for each line of those methods
};

// Walk a ranking with: for (const struct ranked *item = ranking; item; item = item->hh.next).
struct ranked {
    struct place name; // a type, thread or process has no line
    uint64_t rank;     // the chosen measure
    uint64_t total;    // by method or line: the chosen measure in all the stacks that hold it
    size_t last_row;   // the one that last added to `total`
    struct distribution distribution;
    struct ranked *parts;
    UT_hash_handle hh;
    struct figure figures[]; // one for each measure of the table
};

// NULL if no row has such a name. The names belong to the snapshot. Exits when memory runs out.
struct ranked *ranking_of(const struct snapshot *snapshot, struct measured measured, enum ranking_view view);
void ranking_free(struct ranked *ranking);

#endif
