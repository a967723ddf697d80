// Tells the user, on standard error, of whatever makes two profiles unfit to compare.
#ifndef JTALLY_TOOLS_ANALYSIS_UNLIKE_H
#define JTALLY_TOOLS_ANALYSIS_UNLIKE_H

#include "runtime/model/snapshot.h"

void unlike_warn(const struct snapshot *before, const struct snapshot *after);

#endif
