// The balance sheet for a terminal.
#ifndef JTALLY_TOOLS_EXPORT_BALANCE_TEXT_H
#define JTALLY_TOOLS_EXPORT_BALANCE_TEXT_H

#include "tools/export/summary.h"

// Both end the command with a message if a profile, which `path` names, has no balance sheet.
void balance_text_write(FILE *out, const struct snapshot *snapshot, const char *path);
void balance_text_write_diff(FILE *out, const struct snapshot *before, const struct snapshot *after,
                             char *const *paths);

// The summary's section, when something grows.
void balance_text_write_summary(FILE *out, const struct summary *summary);

#endif
