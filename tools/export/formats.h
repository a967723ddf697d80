// Exports for other viewers. Each exits when memory runs out; the caller checks the stream.
#ifndef JTALLY_TOOLS_EXPORT_FORMATS_H
#define JTALLY_TOOLS_EXPORT_FORMATS_H

#include "runtime/model/snapshot.h"

#include <stdio.h>

// `root;...;site;type COUNT` lines, sorted.
void formats_write_collapsed(FILE *out, const struct snapshot *snapshot, bool by_objects, bool lines);

// A gzipped profile.proto with both measures. `by_objects` chooses the one that pprof shows first.
void formats_write_pprof(FILE *out, const struct snapshot *snapshot, bool by_objects);

#endif
