// One profile in any measure, as text and for other viewers. Each exits when memory runs out; the caller checks the
// stream.
#ifndef JTALLY_TOOLS_EXPORT_FORMATS_H
#define JTALLY_TOOLS_EXPORT_FORMATS_H

#include "runtime/model/measured.h"

#include <stdio.h>

struct export_request {
    struct measured measured;
    bool lines;
    double threshold;    // in text, smaller rows are folded: a percentage of the total
    uint64_t operations; // what every figure is divided by; 0 for nothing
    const char *heading; // NULL, or a sentence on what the figures are
};

// A figure per operation, to the nearest whole number, for a format that has no fractions.
static inline uint64_t formats_divide(const struct export_request *request, uint64_t value) {
    uint64_t divisor = request->operations ? request->operations : 1;
    return value / divisor + (value % divisor >= divisor - divisor / 2);
}

// Text tables by location, method, type, thread and process.
void formats_write_measure(FILE *out, const struct snapshot *snapshot, const struct export_request *request);

// `root;...;site;type COUNT` lines, sorted.
void formats_write_collapsed(FILE *out, const struct snapshot *snapshot, const struct export_request *request);

// A profile.proto with the chosen measure and those of its table and kind, for a stream that compresses it.
void formats_write_pprof(FILE *out, const struct snapshot *snapshot, const struct export_request *request);

#endif
