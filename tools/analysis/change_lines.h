// Within one location and type, pairs the lines of two snapshots to tell which of them changed.
#ifndef JTALLY_TOOLS_ANALYSIS_CHANGE_LINES_H
#define JTALLY_TOOLS_ANALYSIS_CHANGE_LINES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Allocation is compared in bytes and then objects. Any other measure has one column.
#define CHANGES_MAX_COLUMNS 2

struct change_amounts {
    long double values[CHANGES_MAX_COLUMNS];
    double variance; // of the column that ranks the changes
};

// A line whose amounts changed. Lines that only moved are left out.
struct line_change {
    // These three are as in the new snapshot, or as in the old one if `after` is empty.
    const char *location; // the method that is charged
    const char *type;     // empty for a measure with no types, and when grouping by location
    uint32_t line;        // 0 when not known
    struct change_amounts before, after;
};

// What one line of one snapshot holds of one type.
struct change_entry {
    const char *location, *type;
    const char *plain_location, *plain_type; // without a compiler's serial numbers
    uint32_t line;
    bool is_new;
    bool explained; // paired with a line of the other snapshot
    struct change_amounts amounts;
};

bool change_lines_is_empty(struct change_amounts amounts);

// By the column `ranked` or, if that is level, by the other.
int change_lines_compare_amounts(struct change_amounts a, struct change_amounts b, size_t ranked);

// By line, and then the old before the new.
int change_lines_compare(const void *left, const void *right);

// Reorders and overwrites the entries. Fills `lines`, which has room for as many and is all zero, and returns how many.
size_t change_lines_explain(struct change_entry *entries, size_t count, struct line_change *lines);

#endif
