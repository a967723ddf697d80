// The summary's tables of the lines that cost most.
#ifndef JTALLY_TOOLS_EXPORT_SUMMARY_LINES_H
#define JTALLY_TOOLS_EXPORT_SUMMARY_LINES_H

#include "tools/export/summary.h"

// One for the request's measure, and a short one for each other table of the profile.
void summary_lines_write(FILE *out, const struct summary *summary);

#endif
