// Charges a framework's own work to its library, where a line that only passes the call on stands above it.
#ifndef JTALLY_TOOLS_ANALYSIS_REGROUP_H
#define JTALLY_TOOLS_ANALYSIS_REGROUP_H

#include "runtime/model/snapshot.h"

// A copy of the rows and tables, with the same totals and no sampled allocation stacks. NULL if nothing is passed on.
// Exits when memory runs out.
struct snapshot *regroup_by_library(const struct snapshot *snapshot);

#endif
