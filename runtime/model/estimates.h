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

// The estimated bytes that this location is charged. The name may come from anywhere. Without `with_parts`, the parts
// of an exact sum are left out, so 0 means that the location's bytes are exact.
uint64_t estimates_at(const struct snapshot *snapshot, struct place location, bool with_parts);

// Whether the location has exactly these bytes, and no estimate but its parts.
bool estimates_is_whole_line(const struct snapshot *snapshot, struct place location, uint64_t bytes);

// Whether the row's bytes add to the uncertainty of the snapshot's total, as the parts of an exact sum do not.
bool estimates_blur_total(const struct snapshot *snapshot, const struct row_key *key);
struct figure estimates_in_total(const struct snapshot *snapshot); // the bytes of those rows

// Whether the JVM's figure for a thread is all that the row rests on. It then has no type and no objects, and its
// site is a guess.
bool estimates_is_guess(const struct row *row);

// Whether the sum of the bytes is exact, and nothing that the program's code allocated can be missing from them.
bool estimates_total_is_exact(const struct snapshot *snapshot);

// What is estimated, for a format with no room to mark each row. Empty if every object was counted.
struct estimates_note {
    char text[384];
};
struct estimates_note estimates_note(const struct snapshot *snapshot);

#endif
