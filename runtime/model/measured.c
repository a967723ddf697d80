#include "runtime/model/measured.h"

#include "runtime/model/estimates.h"
#include "runtime/model/timeline.h"

#include <strings.h>

#define NANOSECONDS_PER_MICROSECOND 1000

#define OBJECTS .name = "objects", .title = "Objects", .pprof = "alloc_objects"
#define BYTES .name = "bytes", .title = "Bytes", .pprof = "alloc_space", .unit = MEASURE_BYTES

const struct measure_table measured_allocation = {
    .name = SNAPSHOT_ALLOCATION,
    .measures = {[MEASURED_OBJECTS] = {OBJECTS}, [MEASURED_BYTES] = {BYTES}},
    .measure_count = 2,
    .main_measure = MEASURED_BYTES,
    .paired = true,
};

struct measured measured_main(const struct measure_table *table) {
    return (struct measured){table, table->main_measure};
}

struct measured measured_partner(struct measured measured) {
    return measured.table->paired ? (struct measured){measured.table, 1 - measured.index} : (struct measured){0};
}

bool measured_has_estimated_rows(const struct snapshot *snapshot, const struct measure_table *table) {
    return table == &measured_allocation && estimates_exist(snapshot);
}

bool measured_has_uncounted(const struct snapshot *snapshot, const struct measure_table *table) {
    return table == &measured_allocation && snapshot->uncounted;
}

bool measured_has_stacks(const struct snapshot *snapshot, const struct measure_table *table) {
    const struct table_row *row = table->rows;
    while (row && !row->key.depth)
        row = row->hh.next;
    return row || (table == &measured_allocation && snapshot->stacks);
}

const struct measure *measured_declaration(const struct snapshot *snapshot, struct measured measured) {
    static const struct measure estimated[] = {
        [MEASURED_OBJECTS] = {OBJECTS, .sampled = true}, [MEASURED_BYTES] = {BYTES, .sampled = true}};
    bool has_estimates = measured_has_estimated_rows(snapshot, measured.table);
    return &(has_estimates ? estimated : measured.table->measures)[measured.index];
}

const struct measure_table *measured_next_table(const struct snapshot *snapshot, const struct measure_table *table) {
    if (!table && !snapshot->facts.no_allocations)
        return &measured_allocation;
    return !table || table == &measured_allocation ? snapshot->tables : table->next;
}

static bool is_named(const struct measure_table *table, size_t index, const char *name) {
    size_t length = strlen(table->name);
    bool qualified = strncasecmp(name, table->name, length) == 0 && name[length] == '.';
    return strcasecmp(name, table->measures[index].name) == 0 ||
           (qualified && strcasecmp(name + length + 1, table->measures[index].name) == 0);
}

struct measured measured_find(const struct snapshot *snapshot, const char *name) {
    for (const struct measure_table *table = NULL; (table = measured_next_table(snapshot, table));) {
        for (size_t i = 0; i < table->measure_count; i++) {
            if (is_named(table, i, name))
                return (struct measured){table, i};
        }
    }
    return (struct measured){0};
}

struct measured measured_same(const struct snapshot *snapshot, struct measured wanted) {
    const struct measure *measure = &wanted.table->measures[wanted.index];
    for (const struct measure_table *table = NULL; (table = measured_next_table(snapshot, table));) {
        int index = strcmp(table->name, wanted.table->name) ? -1 : measure_table_index(table, measure->name);
        if (index >= 0 && table->measures[index].unit == measure->unit && table->measures[index].kind == measure->kind)
            return (struct measured){table, (size_t)index};
    }
    return (struct measured){0};
}

static void visit_totals(const struct table_key *key, struct totals totals, measured_visitor *visit, void *context) {
    struct figure figures[] = {
        [MEASURED_OBJECTS] = {.value = totals.objects}, [MEASURED_BYTES] = {.value = totals.bytes}};
    visit(&(struct table_row){.key = *key, .figures = figures}, context);
}

static void visit_row(const struct row *row, measured_visitor *visit, void *context) {
    struct estimates estimates = estimates_of_row(row);
    struct figure figures[] = {[MEASURED_OBJECTS] = {row->totals.objects, estimates.objects.variance},
                               [MEASURED_BYTES] = {row->totals.bytes, estimates.bytes.variance}};
    visit(&(struct table_row){.key.row = row->key, .figures = figures}, context);
}

void measured_walk_rows(const struct snapshot *snapshot, const struct measure_table *table, measured_visitor *visit,
                        void *context) {
    for (const struct row *row = snapshot->rows; row && table == &measured_allocation; row = row->hh.next)
        visit_row(row, visit, context);
    for (const struct table_row *row = table->rows; row; row = row->hh.next)
        visit(row, context);
}

static void walk_slices(const struct timeline *timeline, measured_visitor *visit, void *context) {
    uint64_t origin = timeline_clock(timeline)->origin;
    for (size_t i = 0; i < timeline_slice_count(timeline); i++) {
        const struct timeline_slice *slice = timeline_slice(timeline, i);
        for (const struct timeline_cell *cell = slice->cells; cell < slice->cells + slice->cell_count; cell++) {
            struct table_key key = {.row = {.site = *cell->location, .thread = cell->thread->method},
                                    .start_us = (origin + slice->start) / NANOSECONDS_PER_MICROSECOND,
                                    .end_us = (origin + slice->end) / NANOSECONDS_PER_MICROSECOND};
            visit_totals(&key, cell->totals, visit, context);
        }
    }
}

void measured_walk_timeline(const struct snapshot *snapshot, const struct measure_table *table, measured_visitor *visit,
                            void *context) {
    if (table == &measured_allocation && snapshot->timeline)
        walk_slices(snapshot->timeline, visit, context);
    for (const struct table_row *point = table->points; point; point = point->hh.next)
        visit(point, context);
}

size_t measured_row_count(const struct snapshot *snapshot, const struct measure_table *table) {
    return table == &measured_allocation ? HASH_COUNT(snapshot->rows) : HASH_COUNT(table->rows);
}

static bool is_allocated_bytes(struct measured measured) {
    return measured.table == &measured_allocation && measured.index == MEASURED_BYTES;
}

struct figure measured_in_line(struct measured measured, const struct table_row *row) {
    struct figure figure = row->figures[measured.index];
    return row->key.row.divided && is_allocated_bytes(measured) ? (struct figure){figure.value, 0} : figure;
}

struct running_total {
    size_t index;
    struct figure sum;
};

static void add_to_total(const struct table_row *row, void *context) {
    struct running_total *total = context;
    measure_add(&total->sum, row->figures[total->index]);
}

struct figure measured_total(const struct snapshot *snapshot, struct measured measured) {
    struct running_total total = {.index = measured.index};
    measured_walk_rows(snapshot, measured.table, add_to_total, &total);
    if (is_allocated_bytes(measured))
        total.sum.variance = estimates_in_total(snapshot).variance;
    return total.sum;
}

bool measured_totals_fit(const struct snapshot *snapshot) {
    struct totals allocated = snapshot_totals(snapshot);
    bool fit = allocated.objects < UINT64_MAX && allocated.bytes < UINT64_MAX;
    for (const struct measure_table *table = snapshot->tables; table; table = table->next) {
        for (size_t i = 0; i < table->measure_count; i++)
            fit &= measured_total(snapshot, (struct measured){table, i}).value < UINT64_MAX;
    }
    return fit;
}
