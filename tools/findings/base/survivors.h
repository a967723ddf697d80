// The figures of +live, added up by the location that answers for them.
#ifndef JTALLY_TOOLS_FINDINGS_BASE_SURVIVORS_H
#define JTALLY_TOOLS_FINDINGS_BASE_SURVIVORS_H

#include "runtime/survival/survival_table.h"
#include "tools/findings/base/finding.h"

struct survivors {
    struct place location;
    struct figure figures[SURVIVAL_MEASURES];
    const struct table_row *largest; // by the measure that they are ranked by
    uint64_t largest_value;
    const char *chief_type;
    // See tools/findings/base/leak_parts.h.
    struct survivors *joined_to;
    struct place other_lines[FINDING_MOST_OTHER_LINES];
    UT_hash_handle hh;
};

// A table in falling order of the measure, or NULL if the profile has no such figures. TABLE_FREE frees it.
struct survivors *survivors_rank(const struct findings *findings, enum survival_measure by);
struct survivors *survivors_sort(struct survivors *all, enum survival_measure by);

// Over all locations.
double survivors_total(const struct survivors *ranked, enum survival_measure measure);

// 0 if the profile does not have it.
uint64_t survivors_fact(const struct findings *findings, enum survival_fact fact);

// A finding of this many bytes, with the type and the stack that account for most of them, and their margin of error as
// its first figure.
struct finding survivors_finding(const struct survivors *survivors, const struct finding_kind *kind,
                                 struct figure bytes, double total);

// `About 1.00 MiB (give or take 3%)`
void survivors_say_size(FILE *out, const struct finding *finding);

#endif
