// The summary's opening lines on allocation: the total, how exact it is, and a warning if much of it was not counted.
#ifndef JTALLY_TOOLS_EXPORT_SUMMARY_TOTAL_H
#define JTALLY_TOOLS_EXPORT_SUMMARY_TOTAL_H

#include "tools/export/summary.h"

void summary_total_write_warnings(FILE *out, const struct snapshot *snapshot);
void summary_total_write(FILE *out, const struct summary *summary);

#endif
