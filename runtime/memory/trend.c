#include "runtime/memory/trend.h"

#include <math.h>

enum {
    STRETCHES = 4
};

#define SHORTEST_SPAN 1.0 // seconds
// As shares of the mean rise from one stretch to the next
#define LEAST_RISE 0.3
#define LEAST_LAST_RISE 0.6
#define LEAST_FINAL_RISE 0.2

struct timed_level {
    double seconds, value; // the time is counted back from the last reading
};

// By least squares.
static double slope(const struct timed_level *levels, size_t count) {
    struct timed_level mean = {0};
    for (size_t i = 0; i < count; i++)
        mean = (struct timed_level){mean.seconds + levels[i].seconds / (double)count,
                                    mean.value + levels[i].value / (double)count};
    double covariance = 0, variance = 0;
    for (size_t i = 0; i < count; i++) {
        covariance += (levels[i].seconds - mean.seconds) * (levels[i].value - mean.value);
        variance += (levels[i].seconds - mean.seconds) * (levels[i].seconds - mean.seconds);
    }
    return covariance / variance;
}

static bool is_steady(const struct timed_level *levels, size_t count) {
    double floors[STRETCHES] = {INFINITY, INFINITY, INFINITY, INFINITY}, span = -levels[0].seconds;
    for (size_t i = 0; i < count; i++) {
        size_t stretch = (size_t)fmin(STRETCHES - 1, (levels[i].seconds + span) / span * STRETCHES);
        floors[stretch] = fmin(floors[stretch], levels[i].value);
    }
    double mean_rise = (floors[STRETCHES - 1] - floors[0]) / (STRETCHES - 1);
    bool steady = mean_rise > 0 && levels[count - 1].value - floors[STRETCHES - 1] >= LEAST_FINAL_RISE * mean_rise;
    for (size_t i = 1; i < STRETCHES; i++)
        steady &= floors[i] - floors[i - 1] >= (i == STRETCHES - 1 ? LEAST_LAST_RISE : LEAST_RISE) * mean_rise;
    return steady;
}

// `field` is in the first reading.
static struct trend trend_of(const struct balance_sheet *sheet, const uint64_t *field) {
    static const double shares[] = {1, 0.85, 0.7, 0.5, 0.35, 0.25};
    struct timed_level levels[BALANCE_MOST_READINGS] = {0};
    size_t offset = (size_t)((const char *)field - (const char *)sheet->readings), first = 0;
    for (size_t i = 0; i < sheet->count; i++)
        levels[i] = (struct timed_level){-(double)(balance_last(sheet)->time_us - sheet->readings[i].time_us) / 1e6,
                                         (double)*(const uint64_t *)((const char *)&sheet->readings[i] + offset)};
    for (size_t i = 0; i < sizeof shares / sizeof *shares; i++) {
        while (levels[first].seconds < shares[i] * levels[0].seconds)
            first++;
        double span = -levels[first].seconds;
        if (span >= SHORTEST_SPAN && is_steady(levels + first, sheet->count - first))
            return (struct trend){fmax(0, slope(levels + first, sheet->count - first)), span};
    }
    return (struct trend){0};
}

struct trend trend_of_part(const struct balance_sheet *sheet, enum memory_part part) {
    return trend_of(sheet, &sheet->readings->resident[part]);
}

struct trend trend_of_use(const struct balance_sheet *sheet, enum memory_limit limit) {
    return trend_of(sheet, &sheet->readings->used[limit]);
}
