// A profile, or the difference between two, as one HTML page that needs no network: docs/reference/reports.md.
#ifndef JTALLY_TOOLS_EXPORT_HTML_HTML_H
#define JTALLY_TOOLS_EXPORT_HTML_HTML_H

#include "runtime/causal/causal_results.h"
#include "runtime/model/measured.h"
#include "tools/analysis/changes.h"
#include "tools/analysis/selection.h"

#include <stdio.h>

// What the command was given. A diff needs both files; anything else may be left out.
struct html_request {
    struct measured measure;             // the one that the page shows first
    const char *file, *old_file;         // where the profiles came from
    const struct selection *selection;   // the filters that they have been through
    const char *heading;                 // a sentence on what the figures are
    const struct causal_results *causal; // experiments on the same program
    const char *source;                  // folders and jars whose source to embed, separated by colons
};

// Both end the command with a message if memory runs out.
void html_write(FILE *out, const struct snapshot *snapshot, const struct html_request *request);
void html_write_diff(FILE *out, const struct changes_request *compared, const struct html_request *request);

#endif
