// What a report on waiting has beyond that of any other measure.
#ifndef JTALLY_TOOLS_EXPORT_WAITING_TEXT_H
#define JTALLY_TOOLS_EXPORT_WAITING_TEXT_H

#include "runtime/model/snapshot.h"

#include <stdio.h>

// The lines that held the locks, each with those that waited for it.
void waiting_text_write_holders(FILE *out, const struct snapshot *snapshot, double threshold, double divisor);

// How each thread's elapsed time adds up. Those that were idle throughout share a row.
void waiting_text_write_threads(FILE *out, const struct snapshot *snapshot);

#endif
