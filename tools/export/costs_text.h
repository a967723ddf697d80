// The table of what each line costs, for a terminal.
#ifndef JTALLY_TOOLS_EXPORT_COSTS_TEXT_H
#define JTALLY_TOOLS_EXPORT_COSTS_TEXT_H

#include "runtime/model/snapshot.h"

#include <stdio.h>

// Writes nothing unless the snapshot has both allocations and CPU time. It shows at most `most_lines`, and none whose
// time is `threshold` percent of the whole or less. Every figure is divided by `divisor`.
void costs_text_write(FILE *out, const struct snapshot *snapshot, size_t most_lines, double threshold, double divisor);

// The same under a heading of one line, for the summary.
void costs_text_write_brief(FILE *out, const struct snapshot *snapshot, size_t most_lines);

#endif
