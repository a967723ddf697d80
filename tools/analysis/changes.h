// What differs between two snapshots in any measure, by location and type. Line numbers, and the numbers that a
// compiler gives to lambdas and anonymous classes, only explain a change and never make one.
#ifndef JTALLY_TOOLS_ANALYSIS_CHANGES_H
#define JTALLY_TOOLS_ANALYSIS_CHANGES_H

#include "runtime/model/measured.h"
#include "tools/analysis/change_lines.h"

struct change {
    const char *location, *type; // of its first line
    struct change_amounts before, after;
    struct line_change *lines; // at least one, largest first
    size_t line_count;
};

struct changes_side {
    const struct snapshot *snapshot;
    struct measured measured; // what ranks the changes: the same on both sides, or none for an empty side
    uint64_t operations;      // what every amount is divided by; 0 for nothing
};

struct changes_request {
    struct changes_side before, after;
    bool by_location;    // all the types of a location are one change
    long double minimum; // smaller changes are hidden
    bool estimated;      // the rows were recharged through sampled stacks
};

struct changes {
    struct change_amounts before, after; // of the whole snapshots
    struct change *items;                // largest first, growth before an equal loss
    size_t count;
    size_t hidden; // changes under the minimum
    const struct measure *columns[CHANGES_MAX_COLUMNS];
    size_t column_count;
    bool has_estimated_rows; // of allocation, among exact ones. They alone have a variance.
    size_t ranked;           // the column that ranks them
    struct line_change *all_lines;
};

// The names point into the snapshots. Both exit when memory runs out.
struct changes changes_of(const struct changes_request *request);
void changes_free(struct changes *changes);

// What a name is compared as: itself, or a copy in `known` without a compiler's serial numbers.
const char *changes_plain_name(struct interned **known, const char *name);

// `appeared`, `went`, `grew` or `shrank`: by the ranking column or, if that is level, by the other.
const char *changes_kind(struct change_amounts before, struct change_amounts after, size_t ranked);

// A whole change as one line, which has a number only if the change has no other.
struct line_change changes_summary(const struct change *change);

// Whether this line is one of those estimates, on either side.
bool changes_is_estimated_row(const struct changes *changes, const struct line_change *line);

// Whether chance alone could explain the difference between two estimates.
bool changes_within_margin(struct change_amounts before, struct change_amounts after, size_t ranked);

#endif
