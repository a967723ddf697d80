#include "runtime/cpu/counter_series.h"

#include "runtime/cpu/cpu_table.h"

#include <math.h>

// How far a reading is from the straight line between its neighbours, as shares of each counter's latest total.
static double surprise(const void *owner, size_t at) {
    const struct counter_series *series = owner;
    if (at == 0)
        return INFINITY;
    const struct counter_reading *reading = &series->readings[at], *before = reading - 1, *after = reading + 1;
    const struct counter_reading *latest = &series->readings[series->kept.count - 1];
    double along = (double)(reading->time_us - before->time_us) / (double)(after->time_us - before->time_us);
    double sum = 0;
    for (size_t i = 0; i < series->counters; i++)
        sum += fabs((double)(reading->totals[i] - before->totals[i]) -
                    along * (double)(after->totals[i] - before->totals[i])) /
               ((double)latest->totals[i] + 1);
    return sum;
}

void counter_series_add(struct counter_series *series, struct counter_reading reading, size_t counters) {
    const struct counter_reading *last = series->kept.count ? &series->readings[series->kept.count - 1] : NULL;
    if (last && reading.time_us <= last->time_us)
        return;
    for (size_t i = 0; last && i < counters; i++)
        if (reading.totals[i] < last->totals[i])
            reading.totals[i] = last->totals[i];
    if (!last)
        series->kept = TIME_SERIES(series, series->readings, surprise, NULL);
    series->counters = counters;
    time_series_make_room(&series->kept);
    series->readings[series->kept.count++] = reading;
}

bool counter_series_copy(const struct counter_series *series, size_t counters, struct measure_table *into) {
    for (size_t at = 1; at < series->kept.count; at++) {
        const struct counter_reading *from = &series->readings[at - 1];
        const struct counter_reading *to = &series->readings[at];
        struct figure figures[MEASURE_TABLE_MAX_MEASURES] = {0};
        bool counted = false;
        for (size_t i = 0; i < counters; i++) {
            figures[CPU_FIRST_COUNTER_INDEX + i].value = to->totals[i] - from->totals[i];
            counted |= to->totals[i] > from->totals[i];
        }
        struct table_key key = {.row.site = {CPU_ALL_THREADS, 0}, .start_us = from->time_us, .end_us = to->time_us};
        if (counted && !measure_table_add(into, &key, figures))
            return false;
    }
    return true;
}
