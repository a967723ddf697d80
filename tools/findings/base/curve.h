// The bytes of one location, or of all, as a running sum over a timeline. Within a slice the rate is taken as even.
#ifndef JTALLY_TOOLS_FINDINGS_BASE_CURVE_H
#define JTALLY_TOOLS_FINDINGS_BASE_CURVE_H

#include "runtime/model/timeline.h"

struct curve {
    const struct timeline *timeline;
    double before[TIMELINE_MAX_SLICES + 1]; // the bytes before each slice
};

// `location` is one of the timeline's own names, or NULL for all.
void curve_trace(struct curve *curve, const struct timeline *timeline, const struct place *location);

double curve_slice_bytes(const struct curve *curve, size_t index);

// The times may lie outside the run.
double curve_bytes(const struct curve *curve, int64_t start, int64_t end);

// The usual rate, in bytes a nanosecond, of up to CURVE_MAX_BINS bins that follow each other from `start`. It is their
// median, raised by their scatter; that is measured below the median, where bursts cannot add to it. Only bins within
// the run count, and with fewer than `least` of them the result is NaN.
enum {
    CURVE_MAX_BINS = 64
};
double curve_usual_rate(const struct curve *curve, int64_t start, int64_t bin, int bins, int least);

#endif
