// The summary's section on waiting. It stands first when the work mostly waits, and otherwise after the other lines.
#ifndef JTALLY_TOOLS_EXPORT_SUMMARY_WAITING_H
#define JTALLY_TOOLS_EXPORT_SUMMARY_WAITING_H

#include "tools/export/summary.h"

void summary_waiting_write_first(FILE *out, const struct summary *summary);
void summary_waiting_write_later(FILE *out, const struct summary *summary);

// Whether this section speaks for the table, which then needs none of its own.
bool summary_waiting_covers(const struct measure_table *table);

#endif
