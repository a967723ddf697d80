#include "runtime/model/measure.h"

#include "runtime/base/array.h"
#include "runtime/model/totals.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const measure_unit_names[] = {"count", "bytes", "nanoseconds", NULL};
const char *const measure_kind_names[] = {"counter", "gauge", "setting", NULL};

void measure_add(struct figure *sum, struct figure more) {
    sum->value = snapshot_sum(sum->value, more.value);
    sum->variance += more.variance;
}

// A counter's later figure is made of the earlier one's samples and the window's, so the variances subtract too.
struct figure measure_since(enum measure_kind kind, struct figure now, struct figure earlier) {
    if (kind != MEASURE_COUNTER)
        return now;
    if (now.value <= earlier.value)
        return (struct figure){0};
    return (struct figure){now.value - earlier.value, fmax(now.variance - earlier.variance, 0)};
}

uint64_t measure_margin(struct figure figure) {
    double margin = round(MEASURE_DEVIATIONS * sqrt(figure.variance));
    return margin < (double)INT64_MAX ? (uint64_t)margin : INT64_MAX;
}

double measure_variance_of_margin(uint64_t margin) {
    double deviation = (double)margin / MEASURE_DEVIATIONS;
    return deviation * deviation;
}

// The first bucket whose value is at least this.
static size_t position_of(const struct distribution *distribution, uint64_t value) {
    size_t low = 0, high = distribution->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (distribution->buckets[middle].value < value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static uint64_t count_at(const struct distribution *distribution, uint64_t value) {
    size_t at = position_of(distribution, value);
    return at < distribution->count && distribution->buckets[at].value == value ? distribution->buckets[at].count : 0;
}

bool distribution_add(struct distribution *distribution, uint64_t value, uint64_t count) {
    if (!count)
        return true;
    size_t at = position_of(distribution, value);
    if (!count_at(distribution, value) && distribution->count < MEASURE_MAX_BUCKETS) {
        if (!ARRAY_APPEND(distribution->buckets, distribution->count, (struct distribution_bucket){0}))
            return false;
        struct distribution_bucket *bucket = &distribution->buckets[at];
        memmove(bucket + 1, bucket, (distribution->count - 1 - at) * sizeof *bucket);
        *bucket = (struct distribution_bucket){value, 0};
    } else if (at == distribution->count) {
        distribution->buckets[--at].value = value;
    }
    distribution->buckets[at].count = snapshot_sum(distribution->buckets[at].count, count);
    if (value > distribution->maximum)
        distribution->maximum = value;
    return true;
}

bool distribution_add_all(struct distribution *sum, const struct distribution *more,
                          const struct distribution *earlier) {
    uint64_t maximum = sum->maximum;
    for (size_t i = 0; i < more->count; i++) {
        struct distribution_bucket bucket = more->buckets[i];
        uint64_t before = earlier ? count_at(earlier, bucket.value) : 0;
        if (bucket.count <= before)
            continue;
        if (!distribution_add(sum, bucket.value, bucket.count - before))
            return false;
        uint64_t largest = bucket.value < more->maximum ? bucket.value : more->maximum;
        maximum = largest > maximum ? largest : maximum;
    }
    sum->maximum = maximum;
    return true;
}

uint64_t distribution_percentile(const struct distribution *distribution, double percent) {
    long double events = 0, seen = 0;
    for (size_t i = 0; i < distribution->count; i++)
        events += distribution->buckets[i].count;
    for (size_t i = 0; i < distribution->count; i++) {
        seen += distribution->buckets[i].count;
        if (seen * 100 >= events * percent && distribution->buckets[i].value < distribution->maximum)
            return distribution->buckets[i].value;
    }
    return distribution->maximum;
}
