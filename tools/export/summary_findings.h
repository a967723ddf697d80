// The summary's findings: those that findings_rank puts first.
#ifndef JTALLY_TOOLS_EXPORT_SUMMARY_FINDINGS_H
#define JTALLY_TOOLS_EXPORT_SUMMARY_FINDINGS_H

#include "tools/export/summary.h"

void summary_findings_write(FILE *out, const struct summary *summary);

#endif
