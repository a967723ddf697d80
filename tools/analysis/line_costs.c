#include "tools/analysis/line_costs.h"

#include "runtime/base/packages.h"
#include "runtime/cpu/cpu_table.h"
#include "runtime/model/measured.h"
#include "tools/base/entries.h"

#include <string.h>

static struct line_cost *line_of(struct line_costs *costs, const struct row_key *key) {
    struct place location = snapshot_location(key);
    return ENTRY_FOR(costs->lines, location, location, SNAPSHOT_PLACE_BYTES);
}

static void add(uint64_t *sum, uint64_t more) {
    *sum = snapshot_sum(*sum, more);
}

static void add_cpu(struct line_costs *costs, struct measured cpu) {
    for (const struct table_row *row = cpu.table->rows; row; row = row->hh.next) {
        uint64_t time = row->figures[cpu.index].value;
        const char *location = snapshot_location(&row->key.row).method;
        add(&costs->cpu_ns, time);
        if (strcmp(location, CPU_COLLECTOR) == 0)
            add(&costs->gc_ns, time);
        else if (location[0] == '<' && !packages_is_library_label(location))
            add(&costs->other_ns, time);
        else
            add(&line_of(costs, &row->key.row)->cpu_ns, time);
    }
}

// Returns the sum of `copied`.
static uint64_t add_survival(struct line_costs *costs, const struct snapshot *snapshot) {
    struct measured survived = measured_find(snapshot, "survival.survived");
    struct measured copied = measured_find(snapshot, "survival.copied");
    struct measured live = measured_find(snapshot, "survival.live");
    costs->has_survival = survived.table && copied.table && live.table;
    uint64_t all_copied = 0;
    for (const struct table_row *row = costs->has_survival ? live.table->rows : NULL; row; row = row->hh.next) {
        struct line_cost *line = line_of(costs, &row->key.row);
        add(&line->survived, row->figures[survived.index].value);
        add(&line->copied, row->figures[copied.index].value);
        add(&line->live, row->figures[live.index].value);
        add(&all_copied, row->figures[copied.index].value);
    }
    return all_copied;
}

// Returns the sum of `heap_bytes`.
static uint64_t add_allocation(struct line_costs *costs, const struct snapshot *snapshot) {
    uint64_t heap_bytes = 0;
    for (const struct row *row = snapshot->rows; row; row = row->hh.next) {
        struct line_cost *line = line_of(costs, &row->key);
        uint64_t in_heap = row->verdict == JIT_REMOVED ? 0 : row->totals.bytes;
        add(&line->bytes, row->totals.bytes);
        add(&line->heap_bytes, in_heap);
        add(&heap_bytes, in_heap);
    }
    return heap_bytes;
}

static long double share(uint64_t part, uint64_t whole) {
    return whole ? (long double)part / (long double)whole : 0;
}

static int costliest_first(const struct line_cost *a, const struct line_cost *b) {
    int order = TABLE_ORDER(snapshot_sum(b->cpu_ns, b->gc_ns), snapshot_sum(a->cpu_ns, a->gc_ns));
    order = order ? order : TABLE_ORDER(b->bytes, a->bytes);
    return order ? order : row_key_compare_places(a->location, b->location);
}

struct line_costs line_costs_of(const struct snapshot *snapshot) {
    struct line_costs costs = {0};
    struct measured cpu = measured_find(snapshot, CPU_TIME);
    if (!cpu.table || !snapshot->rows)
        return costs;
    add_cpu(&costs, cpu);
    uint64_t heap_bytes = add_allocation(&costs, snapshot);
    uint64_t copied = add_survival(&costs, snapshot);
    costs.uses_survival = copied > 0;
    for (struct line_cost *line = costs.lines; line; line = line->hh.next) {
        long double part = share(line->heap_bytes, heap_bytes);
        if (costs.uses_survival)
            part = (part + share(line->copied, copied)) / 2;
        line->gc_ns = (uint64_t)(part * (long double)costs.gc_ns);
    }
    HASH_SORT(costs.lines, costliest_first);
    return costs;
}

void line_costs_free(struct line_costs *costs) {
    TABLE_FREE(costs->lines);
}
