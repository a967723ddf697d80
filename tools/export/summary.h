// A profile on one screen: the top lines, the findings, what was not counted, and where the files are.
#ifndef JTALLY_TOOLS_EXPORT_SUMMARY_H
#define JTALLY_TOOLS_EXPORT_SUMMARY_H

#include "tools/export/formats.h"

// What each section is given. To add one, write a file for it and name its function in `sections`, in summary.c.
struct summary {
    const struct snapshot *snapshot;
    const struct export_request *request;
    struct findings *findings;
    const char *path;
};

// `path` is the file that the profile was read from. Only the request's measure, operations and heading are used.
void summary_write(FILE *out, const struct snapshot *snapshot, const struct export_request *request, const char *path);

#endif
