// The allocation rows that are estimates. Each has `estimated` in its key, so it never adds up with an exact row.
#ifndef JTALLY_RUNTIME_MODEL_ESTIMATES_H
#define JTALLY_RUNTIME_MODEL_ESTIMATES_H

#include "runtime/model/snapshot.h"

struct estimates {
    struct totals totals;
    struct figure objects, bytes; // the same, with their variances
};

struct estimates estimates_of_row(const struct row *row); // all zero for an exact row
struct estimates estimates_of(const struct snapshot *snapshot);
bool estimates_exist(const struct snapshot *snapshot);

// The estimated bytes that this location is charged. The name may come from anywhere.
uint64_t estimates_at(const struct snapshot *snapshot, struct place location);

// Whether the JVM's figure for a thread is all that the row rests on. It then has no type and no objects, and its
// site is a guess.
bool estimates_is_guess(const struct row *row);

// Whether the rows are all exact, and nothing that the program's code allocated can be missing from them.
bool estimates_total_is_exact(const struct snapshot *snapshot);

// One sentence on how much is estimated, for a format with no room to mark each row. Empty if nothing is.
struct estimates_note {
    char text[256];
};
struct estimates_note estimates_note(const struct snapshot *snapshot);

#endif
