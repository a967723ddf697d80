// Tells the user, on standard error, what a profile lacks.
#ifndef JTALLY_TOOLS_ANALYSIS_GAPS_H
#define JTALLY_TOOLS_ANALYSIS_GAPS_H

#include "runtime/model/snapshot.h"

// Warns if the run's end is missing, or if some allocations have lost their type and place.
void gaps_warn(const struct snapshot *snapshot, const char *path);

// For a command that chooses rows by thread.
void gaps_warn_of_folded_threads(const struct snapshot *snapshot, const char *path);

// Exits if the profile is the one written at start-up, which would pass any budget.
void gaps_refuse_start(const struct snapshot *snapshot, const char *path);

// For a command that writes `result` from `input`: names the keys that this version cannot carry over, here and in a
// note of the result.
void gaps_name_unknown_keys(const struct snapshot *input, const char *path, struct snapshot *result);

#endif
