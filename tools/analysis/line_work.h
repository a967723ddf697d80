// What each line's figure is made of: its types, its calls, the library methods that do the work, and its callers.
// Allocation that the JIT is known to have removed is left out.
#ifndef JTALLY_TOOLS_ANALYSIS_LINE_WORK_H
#define JTALLY_TOOLS_ANALYSIS_LINE_WORK_H

#include "tools/analysis/library_work.h"

// The JDK works for many methods, so the workers of this location are the labels of their libraries.
#define LINE_WORK_JDK "<library JDK>"

// For a measure other than allocation's bytes, `totals.bytes` holds that measure.
struct work_part {
    struct place name;
    struct totals totals;
    UT_hash_handle hh;
};

void line_work_add_part(struct work_part **parts, struct place name, struct totals totals);
// NULL if there are none.
const struct work_part *line_work_largest(const struct work_part *parts);

struct line_work {
    struct place location;
    struct totals totals; // without what is passed on
    uint64_t loading;     // of those, for loading classes
    uint64_t passed_on;   // for a line, what it passes on to frameworks; for a library's label, what it gets that way
    struct work_part *types, *calls, *workers, *callers;
    struct work_part *passed; // the libraries that it passes on to, or the lines that it gets work from
    UT_hash_handle hh;
};

// What a line passes on (library_work_is_passed_on) goes to the label of the library that does it. The names belong to
// the snapshot or to `labels`. These exit when memory runs out.
struct line_works {
    struct line_work *lines;
    struct interned *labels;
};

struct line_works line_work_of(const struct snapshot *snapshot, struct measured measured);
// The name may come from anywhere. NULL if the line has no work.
const struct line_work *line_work_at(const struct line_works *works, struct place location);
void line_work_free(struct line_works *works);

#endif
