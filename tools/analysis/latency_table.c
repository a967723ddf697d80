#include "tools/analysis/latency_table.h"

#include "runtime/model/operations.h"
#include "tools/base/cli.h"

#include <math.h>
#include <strings.h>

#define LEVEL_OF_TIME .unit = MEASURE_NANOSECONDS, .kind = MEASURE_GAUGE

static const struct measure measures[LATENCY_FIGURES] = {
    [LATENCY_MEAN] = {"operation_mean", "Mean time of a call", LEVEL_OF_TIME},
    [LATENCY_MEDIAN] = {"operation_median", "Median time of a call", LEVEL_OF_TIME},
    [LATENCY_P99] = {"operation_p99", "99th percentile of a call's time", LEVEL_OF_TIME},
    [LATENCY_SLOWEST] = {"operation_slowest", "Mean time of the slowest 1% of calls", LEVEL_OF_TIME},
};

bool latency_table_has(const char *measure) {
    for (size_t i = 0; measure && i < LATENCY_FIGURES; i++)
        if (strcasecmp(measure, measures[i].name) == 0)
            return true;
    return false;
}

static bool has_operation(const struct measure_table *table, const char *operation) {
    const struct table_row *row = table->rows;
    while (row && row->key.row.site.method != operation)
        row = row->hh.next;
    return row != NULL;
}

static void add_operation(struct snapshot *snapshot, struct measure_table *table, const char *operation) {
    struct latency latency;
    cli_need_memory(operations_latency(snapshot, operation, &latency));
    for (size_t part = 0; part < CALL_PARTS; part++) {
        struct figure figures[LATENCY_FIGURES];
        for (size_t i = 0; i < LATENCY_FIGURES; i++)
            figures[i] = (struct figure){(uint64_t)fmin(round(latency.of[i].parts[part]), (double)(UINT64_MAX / 2)), 0};
        struct table_key key = {.row = {.type = operations_part_type(part), .site.method = operation}};
        if (latency.of[LATENCY_MEAN].parts[part] > 0)
            cli_need_memory(measure_table_add(table, &key, figures));
    }
}

void latency_table_add(struct snapshot *snapshot, const char *path) {
    const struct measure_table *times = snapshot_table(snapshot, OPERATION_TIMES_TABLE);
    if (!times || !times->rows)
        cli_fail("%s has no timed call of such an operation; profile with the agent's options operation=CLASS.METHOD "
                 "and wall=10ms",
                 path);
    struct measure_table *table = snapshot_declare(snapshot, "latency", measures, LATENCY_FIGURES);
    cli_need_memory(table);
    for (const struct table_row *row = times->rows; row; row = row->hh.next)
        if (!has_operation(table, row->key.row.site.method))
            add_operation(snapshot, table, row->key.row.site.method);
}
