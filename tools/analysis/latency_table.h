// Presents the mean, the median and the tail of each operation's time as measures, so that any command can take them.
// They do not add up over processes or windows, so no profile stores them.
#ifndef JTALLY_TOOLS_ANALYSIS_LATENCY_TABLE_H
#define JTALLY_TOOLS_ANALYSIS_LATENCY_TABLE_H

#include "runtime/model/snapshot.h"

// `measure` may be NULL.
bool latency_table_has(const char *measure);

// A row for each operation, as the site, and each part of its time, as the type. Exits if no call was timed.
void latency_table_add(struct snapshot *snapshot, const char *path);

#endif
