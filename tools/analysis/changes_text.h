// Changes as a table, for diff and check.
#ifndef JTALLY_TOOLS_ANALYSIS_CHANGES_TEXT_H
#define JTALLY_TOOLS_ANALYSIS_CHANGES_TEXT_H

#include "tools/analysis/changes.h"

#include <stdio.h>

void changes_write_totals(FILE *out, const struct changes *changes);

// The first `limit` changes under a heading. `with_kinds` adds the word for each, and its count before and after.
void changes_write_table(FILE *out, const struct changes *changes, size_t limit, bool with_kinds);

// Warns of whatever makes two snapshots unfit to compare.
void changes_warn_of_unlike(const struct snapshot *before, const struct snapshot *after);

#endif
