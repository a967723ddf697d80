#include "runtime/formats/prometheus.h"

#include "runtime/base/spelling.h"
#include "runtime/formats/balance_formats.h"
#include "runtime/formats/offheap_metrics.h"
#include "runtime/model/blind_spots.h"
#include "runtime/model/estimates.h"
#include "runtime/model/grouping.h"
#include "runtime/model/measure_table.h"
#include "runtime/model/operations.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// Two threads may take their snapshots in one order and write them in the other.
static void raise_to(struct totals *shown, struct totals now) {
    shown->bytes = now.bytes > shown->bytes ? now.bytes : shown->bytes;
    shown->objects = now.objects > shown->objects ? now.objects : shown->objects;
}

static struct location_series *find_series(struct prometheus_series *series, const char *method) {
    for (size_t i = 0; i < series->count; i++)
        if (strcmp(series->locations[i].method, method) == 0)
            return &series->locations[i];
    return NULL;
}

static bool admit(struct prometheus_series *series, const struct group *location) {
    char *method = strdup(location->label.name);
    if (!method)
        return false;
    struct location_series *place = series->locations;
    if (series->count < PROMETHEUS_MOST_LOCATIONS) {
        place += series->count++;
    } else {
        for (size_t i = 1; i < series->count; i++)
            if (series->locations[i].totals.bytes < place->totals.bytes)
                place = &series->locations[i];
        free(place->method);
    }
    *place = (struct location_series){method, location->totals, location->estimated};
    return true;
}

// By method, since a line's number would start a new series at each release of the program.
static bool update(struct prometheus_series *series, const struct snapshot *snapshot) {
    struct group all;
    if (!grouping_start(&all, snapshot))
        return false;
    for (size_t i = 0; i < all.count; i++)
        all.members[i].label = (struct label){.name = snapshot_location(&all.members[i].row->key).method};
    size_t count = 0;
    struct group *locations = all.count ? grouping_split(&all, &count) : NULL;
    bool whole = locations || !all.count;
    if (locations)
        grouping_sort(locations, count, false);
    for (size_t i = 0; locations && i < count; i++) {
        struct location_series *known = find_series(series, locations[i].label.name);
        if (known) {
            raise_to(&known->totals, locations[i].totals);
            raise_to(&known->estimated, locations[i].estimated);
        }
    }
    for (size_t i = 0; locations && whole && i < count && i < PROMETHEUS_TOP_LOCATIONS; i++)
        whole = find_series(series, locations[i].label.name) || admit(series, &locations[i]);
    raise_to(&series->totals, snapshot_totals(snapshot));
    raise_to(&series->estimated, all.estimated);
    free(locations);
    free(all.members);
    return whole;
}

static void declare(FILE *out, const char *metric, const char *help, const char *accuracy) {
    fprintf(out, "# HELP %s %s%s.\n# TYPE %s counter\n", metric, help, accuracy, metric);
}

static void write_sample(FILE *out, const char *metric, const char *label, const char *name, uint64_t value) {
    fprintf(out, "%s{%s=", metric, label);
    spell_quoted_name(out, name, "");
    fprintf(out, "} %" PRIu64 "\n", value);
}

static void write_total(FILE *out, const char *metric, const char *help, const char *accuracy, uint64_t value) {
    declare(out, metric, help, accuracy);
    fprintf(out, "%s %" PRIu64 "\n", metric, value);
}

static void write_locations(FILE *out, const struct prometheus_series *series, bool in_bytes, const char *accuracy) {
    const char *metric = in_bytes ? "jtally_location_bytes_total" : "jtally_location_objects_total";
    declare(out, metric, in_bytes ? "Bytes charged to a method" : "Objects charged to a method", accuracy);
    for (const struct location_series *at = series->locations; at < series->locations + series->count; at++)
        write_sample(out, metric, "location", at->method, in_bytes ? at->totals.bytes : at->totals.objects);
}

static void write_estimates(FILE *out, const struct prometheus_series *series) {
    const char *metric = "jtally_location_estimated_bytes_total";
    write_total(out, "jtally_estimated_bytes_total", "The part of the bytes allocated that is estimated", "",
                series->estimated.bytes);
    declare(out, metric, "The part of a method's bytes that is estimated", "");
    for (const struct location_series *at = series->locations; at < series->locations + series->count; at++)
        if (at->estimated.bytes)
            write_sample(out, metric, "location", at->method, at->estimated.bytes);
}

static void write_operations(FILE *out, const struct measure_table *table, const char *measure, const char *metric,
                             const char *help, const char *accuracy) {
    int index = measure_table_index(table, measure);
    if (index < 0)
        return;
    declare(out, metric, help, accuracy);
    for (const struct table_row *row = table->rows; row; row = row->hh.next)
        write_sample(out, metric, "operation", row->key.row.site.method, row->figures[index].value);
}

bool prometheus_write(FILE *out, const struct snapshot *snapshot, struct prometheus_series *series) {
    if (!update(series, snapshot))
        return false;
    // With no counting, a zero would be a wrong answer.
    if (!snapshot->facts.no_allocations) {
        const char *accuracy = series->estimated.bytes || snapshot->facts.count != COUNT_OBJECTS ? ", in part estimated"
                               : estimates_total_is_exact(snapshot)                              ? ", exactly"
                                                                                                 : ", at least";
        write_total(out, "jtally_allocated_bytes_total", "Bytes allocated", accuracy, series->totals.bytes);
        write_total(out, "jtally_allocated_objects_total", "Objects allocated", accuracy, series->totals.objects);
        write_locations(out, series, true, accuracy);
        write_locations(out, series, false, accuracy);
        if (series->estimated.bytes)
            write_estimates(out, series);
    }
    for (const struct measure_table *table = snapshot->tables; table; table = table->next) {
        if (strcmp(table->name, OPERATIONS_TABLE) != 0)
            continue;
        write_operations(out, table, OPERATIONS_OUTERMOST, "jtally_operation_calls_total",
                         "Finished calls of an operation, without its calls of itself", "");
        write_operations(out, table, OPERATIONS_BYTES, "jtally_operation_bytes_total", "Bytes allocated in those calls",
                         blind_spots_bytes(snapshot, BLIND_LISTED) ? ", at least" : ", exactly");
    }
    balance_write_metrics(out, snapshot->balance);
    return offheap_metrics_write(out, snapshot, PROMETHEUS_TOP_LOCATIONS) && !ferror(out);
}

void prometheus_forget(struct prometheus_series *series) {
    for (size_t i = 0; i < series->count; i++)
        free(series->locations[i].method);
    *series = (struct prometheus_series){0};
}
