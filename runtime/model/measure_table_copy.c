// The one operation behind merging, filtering and subtracting tables.
#include "runtime/model/measure_table.h"

struct table_copier {
    struct measure_table *into;
    const struct measure_table *from;
    const struct table_copying *how;
    int positions[MEASURE_TABLE_MAX_MEASURES]; // of each of the source's measures in `into`
};

static bool copy_declarations(struct table_copier *copier) {
    const struct measure_table *from = copier->from;
    for (size_t i = 0; i < from->measure_count; i++) {
        if (!measure_table_declare(copier->into, &from->measures[i]))
            return false;
        copier->positions[i] = measure_table_index(copier->into, from->measures[i].name);
    }
    return !from->distribution.name || measure_table_declare_distribution(copier->into, &from->distribution);
}

static bool copy_fact(const struct table_copier *copier, const struct table_fact *fact) {
    const struct measure_table *earlier = copier->how->earlier;
    const struct table_fact *before = earlier ? measure_table_fact(earlier, fact->measure.name) : NULL;
    struct figure figure = measure_since(fact->measure.kind, (struct figure){.value = fact->value},
                                         (struct figure){.value = before ? before->value : 0});
    return measure_table_add_fact(copier->into, &fact->measure, figure.value, fact->text);
}

// `before` is NULL, or the same row as it was earlier, with the same measures. Rows that hold nothing are left out.
static bool copy_row(const struct table_copier *copier, const struct table_row *row, const struct table_row *before) {
    struct table_key key = row->key;
    if (copier->how->visit && !copier->how->visit(&key, copier->how->context))
        return true;
    const struct measure_table *from = copier->from;
    struct figure figures[MEASURE_TABLE_MAX_MEASURES] = {0};
    bool empty = true;
    for (size_t i = 0; i < from->measure_count; i++) {
        struct figure figure = row->figures[i];
        figure = before ? measure_since(from->measures[i].kind, figure, before->figures[i]) : figure;
        figures[copier->positions[i]] = figure;
        empty &= !figure.value;
    }
    if (empty && before)
        return true;
    struct table_row *sum = measure_table_add(copier->into, &key, figures);
    bool subtracted = before && from->distribution.kind == MEASURE_COUNTER;
    return sum &&
           distribution_add_all(&sum->distribution, &row->distribution, subtracted ? &before->distribution : NULL);
}

// A point that began before the window keeps the share of its counters that falls within it.
static bool copy_point(const struct table_copier *copier, const struct table_row *point) {
    uint64_t since = copier->how->since_us;
    if (point->key.end_us <= since)
        return true;
    if (point->key.start_us >= since)
        return copy_row(copier, point, NULL);
    struct figure figures[MEASURE_TABLE_MAX_MEASURES];
    struct table_row part = {.key = point->key, .figures = figures};
    part.key.start_us = since;
    long double share = (long double)(part.key.end_us - since) / (part.key.end_us - point->key.start_us);
    for (size_t i = 0; i < copier->from->measure_count; i++) {
        figures[i] = point->figures[i];
        if (copier->from->measures[i].kind == MEASURE_COUNTER)
            figures[i] = (struct figure){(uint64_t)(figures[i].value * share), figures[i].variance * (double)share};
    }
    return copy_row(copier, &part, NULL);
}

static bool copy_rows(const struct table_copier *copier, const struct measure_table *earlier) {
    bool whole = true;
    for (const struct table_row *row = copier->from->rows; whole && row; row = row->hh.next) {
        const struct table_row *before = NULL;
        if (earlier)
            HASH_FIND(hh, earlier->rows, &row->key, sizeof row->key, before);
        whole = copy_row(copier, row, before);
    }
    return whole;
}

// Both tables are first copied into one store, with one order of measures, so that equal keys have equal bytes.
static bool copy_growth(const struct table_copier *copier) {
    struct key_store store = {0};
    struct measure_table *now = measure_table_new(&store, copier->from->name);
    struct measure_table *earlier = measure_table_new(&store, copier->from->name);
    const struct table_copying plainly = {0};
    struct table_copier aligned = *copier;
    aligned.from = now;
    bool whole = now && earlier && measure_table_copy(now, copier->from, &plainly) &&
                 copy_declarations(&(struct table_copier){.into = earlier, .from = now}) &&
                 measure_table_copy(earlier, copier->how->earlier, &plainly) && copy_rows(&aligned, earlier);
    if (now)
        measure_table_free(now);
    if (earlier)
        measure_table_free(earlier);
    row_key_free_store(&store);
    return whole;
}

bool measure_table_copy(struct measure_table *into, const struct measure_table *from, const struct table_copying *how) {
    struct table_copier copier = {.into = into, .from = from, .how = how};
    bool whole = copy_declarations(&copier) && (how->earlier ? copy_growth(&copier) : copy_rows(&copier, NULL));
    for (const struct table_fact *fact = from->facts; whole && fact; fact = fact->hh.next)
        whole = copy_fact(&copier, fact);
    for (const struct table_row *point = from->points; whole && point; point = point->hh.next)
        whole = copy_point(&copier, point);
    return whole;
}
