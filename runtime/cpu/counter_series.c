#include "runtime/cpu/counter_series.h"

#include "runtime/cpu/cpu_table.h"

#include <math.h>
#include <string.h>

// How far a reading is from the straight line between its neighbours, as shares of each counter's latest total.
static double surprise(const struct counter_reading *reading, const struct counter_reading *latest, size_t counters) {
    const struct counter_reading *before = reading - 1;
    const struct counter_reading *after = reading + 1;
    double along = (double)(reading->time_us - before->time_us) / (double)(after->time_us - before->time_us);
    double sum = 0;
    for (size_t i = 0; i < counters; i++)
        sum += fabs((double)(reading->totals[i] - before->totals[i]) -
                    along * (double)(after->totals[i] - before->totals[i])) /
               ((double)latest->totals[i] + 1);
    return sum;
}

static void drop_dullest(struct counter_series *series, size_t counters) {
    const struct counter_reading *latest = &series->readings[series->count - 1];
    struct counter_reading *dullest = &series->readings[1];
    double least = INFINITY;
    for (struct counter_reading *reading = dullest; reading < latest && least > 0; reading++) {
        double found = surprise(reading, latest, counters);
        if (found < least) {
            least = found;
            dullest = reading;
        }
    }
    memmove(dullest, dullest + 1, (size_t)(latest - dullest) * sizeof *dullest);
    series->count--;
}

void counter_series_add(struct counter_series *series, struct counter_reading reading, size_t counters) {
    const struct counter_reading *last = series->count ? &series->readings[series->count - 1] : NULL;
    if (last && reading.time_us <= last->time_us)
        return;
    for (size_t i = 0; last && i < counters; i++)
        if (reading.totals[i] < last->totals[i])
            reading.totals[i] = last->totals[i];
    if (series->count == COUNTER_SERIES_MOST)
        drop_dullest(series, counters);
    series->readings[series->count++] = reading;
}

bool counter_series_copy(const struct counter_series *series, size_t counters, struct measure_table *into) {
    for (size_t at = 1; at < series->count; at++) {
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
