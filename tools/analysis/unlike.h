// Tells the user, on standard error, of whatever makes two profiles unfit to compare.
#ifndef JTALLY_TOOLS_ANALYSIS_UNLIKE_H
#define JTALLY_TOOLS_ANALYSIS_UNLIKE_H

#include "runtime/base/problem.h"
#include "runtime/model/snapshot.h"

void unlike_warn(const struct snapshot *before, const struct snapshot *after);

// Says how the two differ in their `count` option. Empty if they do not.
struct problem unlike_kinds(const struct snapshot *before, const struct snapshot *after);
// Exits if they do.
void unlike_refuse_kinds(const struct snapshot *before, const struct snapshot *after);

#endif
