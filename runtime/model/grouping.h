// Groups a snapshot's rows by one label at a time. Only the branches that a report opens are ever sorted.
#ifndef JTALLY_RUNTIME_MODEL_GROUPING_H
#define JTALLY_RUNTIME_MODEL_GROUPING_H

#include "runtime/model/snapshot.h"

struct label {
    const char *name; // interned; NULL where a row's path has ended
    uint32_t line;    // 0 for none
    bool cloned;
};

// A row, with the label that the caller gave it for the next split.
struct group_member {
    const struct row *row;
    struct label label;
};

struct group {
    struct label label;
    struct group_member *members;
    size_t count;
    struct totals totals;
    struct totals removed; // the part that the JIT removes
    struct totals estimated;
};

// One group of all the rows that are not empty. The caller frees `members`.
bool grouping_start(struct group *all, const struct snapshot *snapshot);

// Reorders the members and returns one group for each label, in no useful order. The caller frees the result.
struct group *grouping_split(const struct group *parent, size_t *count);

// Largest first, and ties in the UTF-16 order of the labels as they are printed.
void grouping_sort(struct group *groups, size_t count, bool by_objects);

// What follows the name in a printed label: `:LINE`, then `;via-clone`.
struct label_suffix {
    char text[24];
};
struct label_suffix grouping_suffix(struct label label);

#endif
