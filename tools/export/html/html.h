// A profile, or the difference between two, as one HTML page that needs no network: docs/html.md.
#ifndef JTALLY_TOOLS_EXPORT_HTML_HTML_H
#define JTALLY_TOOLS_EXPORT_HTML_HTML_H

#include "tools/analysis/changes.h"

#include <stdio.h>

// `by_objects` is only what the page shows first. Both end the command with a message if memory runs out.
void html_write(FILE *out, const struct snapshot *snapshot, bool by_objects);
void html_write_diff(FILE *out, const struct snapshot *after, const struct changes *changes);

#endif
