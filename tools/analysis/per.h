// Reads a --per flag.
#ifndef JTALLY_TOOLS_ANALYSIS_PER_H
#define JTALLY_TOOLS_ANALYSIS_PER_H

#include "runtime/model/snapshot.h"

bool per_is_number(const char *typed);

// The number that was typed, or how often the operation of that name was called in the rows that `counts` accepts.
// The end of a name will do, if only one operation has it. Exits unless the result is 1 or more.
uint64_t per_operations(const struct snapshot *snapshot, const char *typed, const char *path,
                        bool (*counts)(const struct row_key *key, void *context), void *context);

#endif
