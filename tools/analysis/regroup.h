// Charges a framework's own work to its library, where a line that only passes the call on stands above it.
#ifndef JTALLY_TOOLS_ANALYSIS_REGROUP_H
#define JTALLY_TOOLS_ANALYSIS_REGROUP_H

#include "tools/analysis/line_work.h"

// A copy of the rows and tables, with the same totals and no sampled allocation stacks. NULL if nothing is passed on.
// `allocation` is the work of its lines by bytes, and may be empty. Exits when memory runs out.
struct snapshot *regroup_by_library(const struct snapshot *snapshot, const struct line_works *allocation);

#endif
