#include "tools/findings/base/curve.h"

#include "runtime/base/tables.h"

#include <math.h>
#include <stdlib.h>

void curve_trace(struct curve *curve, const struct timeline *timeline, const struct place *location) {
    curve->timeline = timeline;
    curve->before[0] = 0;
    for (size_t i = 0; i < timeline_slice_count(timeline); i++) {
        const struct timeline_slice *slice = timeline_slice(timeline, i);
        curve->before[i + 1] = curve->before[i];
        for (const struct timeline_cell *cell = slice->cells; cell < slice->cells + slice->cell_count; cell++)
            if (!location || cell->location == location)
                curve->before[i + 1] += (double)cell->totals.bytes;
    }
}

double curve_slice_bytes(const struct curve *curve, size_t index) {
    return curve->before[index + 1] - curve->before[index];
}

static double bytes_before(const struct curve *curve, int64_t time) {
    if (time <= 0)
        return 0;
    size_t index = timeline_find(curve->timeline, (uint64_t)time);
    if (index == timeline_slice_count(curve->timeline))
        return curve->before[index];
    const struct timeline_slice *slice = timeline_slice(curve->timeline, index);
    double passed = (double)((uint64_t)time - slice->start) / (double)(slice->end - slice->start);
    return curve->before[index] + curve_slice_bytes(curve, index) * passed;
}

double curve_bytes(const struct curve *curve, int64_t start, int64_t end) {
    return bytes_before(curve, end) - bytes_before(curve, start);
}

static int ascending(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return TABLE_ORDER(a, b);
}

double curve_usual_rate(const struct curve *curve, int64_t start, int64_t bin, int bins, int least) {
    double amounts[CURVE_MAX_BINS];
    int count = 0;
    for (; bins > 0 && start + bin <= (int64_t)timeline_end(curve->timeline); bins--, start += bin)
        if (start >= 0)
            amounts[count++] = curve_bytes(curve, start, start + bin);
    if (count < least)
        return NAN;
    qsort(amounts, (size_t)count, sizeof *amounts, ascending);
    double median = amounts[(count - 1) / 2], lower_quartile = amounts[(count - 1) / 4];
    return (median + 2 * (median - lower_quartile)) / (double)bin;
}
