// What differs between two snapshots, by location and type. Line numbers only explain a change and never make one.
#ifndef JTALLY_TOOLS_ANALYSIS_CHANGES_H
#define JTALLY_TOOLS_ANALYSIS_CHANGES_H

#include "runtime/model/snapshot.h"

// A line whose totals changed. Lines that only moved are left out.
struct line_change {
    uint32_t line; // in the new snapshot, or in the old one if `after` is empty; 0 when not known
    struct totals before, after;
};

struct change {
    const char *location; // the method that the location view charges
    const char *type;
    struct totals before, after;
    struct line_change *lines; // at least one, largest first
    size_t line_count;
};

struct changes {
    struct change *items; // largest first, growth before an equal loss
    size_t count;
    struct totals before, after; // of the whole snapshots
    bool by_objects;
    bool objects_only; // either snapshot lacks bytes, so all bytes here are 0
    struct line_change *all_lines;
};

// The names point into the snapshots. Exits when memory runs out.
struct changes changes_between(const struct snapshot *before, const struct snapshot *after, bool by_objects);
void changes_free(struct changes *changes);

// `appeared`, `went`, `grew` or `shrank`: by the chosen measure or, if that is level, by the other.
const char *changes_kind(struct totals before, struct totals after, bool by_objects);

#endif
