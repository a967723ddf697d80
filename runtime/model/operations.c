#include "runtime/model/operations.h"

#include <stdlib.h>
#include <string.h>

const char *operations_part_measure(size_t part) {
    return part == PART_CPU       ? "operation_cpu"
           : part == PART_UNKNOWN ? "operation_unknown"
                                  : wait_cause_words[part].measure;
}

const char *operations_part_type(size_t part) {
    return part == PART_CPU ? "CPU" : part == PART_UNKNOWN ? "unknown wait" : wait_cause_words[part].type;
}

static bool is_of(const struct table_row *row, const char *operation) {
    return strcmp(row->key.row.site.method, operation) == 0;
}

static double calls_from(const struct distribution *durations, uint64_t least, uint64_t most) {
    double calls = 0;
    for (size_t i = 0; i < durations->count; i++)
        if (durations->buckets[i].value >= least && durations->buckets[i].value <= most)
            calls += (double)durations->buckets[i].count;
    return calls;
}

// The mean parts of the calls whose durations lie in this range. A row's calls are taken to be alike.
static struct call_split split_of(const struct measure_table *table, const char *operation, uint64_t least,
                                  uint64_t most) {
    struct call_split split = {0};
    double calls = 0;
    for (const struct table_row *row = table->rows; row; row = row->hh.next) {
        double chosen = is_of(row, operation) ? calls_from(&row->distribution, least, most) : 0;
        double share = chosen > 0 ? chosen / calls_from(&row->distribution, 0, UINT64_MAX) : 0;
        calls += chosen;
        for (size_t i = 0; share > 0 && i < CALL_PARTS; i++) {
            int index = measure_table_index(table, operations_part_measure(i));
            split.parts[i] += index < 0 ? 0 : share * (double)row->figures[index].value;
        }
    }
    for (size_t i = 0; calls > 0 && i < CALL_PARTS; i++)
        split.time += split.parts[i] /= calls;
    return split;
}

static struct call_split scaled(struct call_split split, double time) {
    for (size_t i = 0; split.time > 0 && i < CALL_PARTS; i++)
        split.parts[i] *= time / split.time;
    split.time = time;
    return split;
}

static double mean_from(const struct distribution *durations, uint64_t least) {
    double sum = 0;
    for (size_t i = 0; i < durations->count; i++)
        if (durations->buckets[i].value >= least)
            sum += (double)durations->buckets[i].value * (double)durations->buckets[i].count;
    return sum / calls_from(durations, least, UINT64_MAX);
}

bool operations_latency(const struct snapshot *snapshot, const char *operation, struct latency *latency) {
    const struct measure_table *table = snapshot_table(snapshot, OPERATION_TIMES_TABLE);
    struct distribution durations = {0};
    bool whole = true;
    *latency = (struct latency){0};
    for (const struct table_row *row = table ? table->rows : NULL; row && whole; row = row->hh.next)
        whole = !is_of(row, operation) || distribution_add_all(&durations, &row->distribution, NULL);
    if (whole && durations.count) {
        uint64_t median = distribution_percentile(&durations, 50), tail = distribution_percentile(&durations, 99);
        latency->calls = calls_from(&durations, 0, UINT64_MAX);
        latency->maximum = distribution_percentile(&durations, 100);
        latency->of[LATENCY_MEAN] = split_of(table, operation, 0, UINT64_MAX);
        latency->of[LATENCY_MEDIAN] = scaled(split_of(table, operation, median, median), (double)median);
        latency->of[LATENCY_P99] = scaled(split_of(table, operation, tail, tail), (double)tail);
        latency->of[LATENCY_SLOWEST] =
            scaled(split_of(table, operation, tail, UINT64_MAX), mean_from(&durations, tail));
    }
    free(durations.buckets);
    return whole;
}
