// Stores a table. measure_table_copy.c derives one table from others.
#include "runtime/model/measure_table.h"

#include "runtime/base/tables.h"

#include <stdio.h>

#define TEXT_SEPARATOR "; "

struct measure_table *measure_table_new(struct key_store *store, const char *name) {
    struct measure_table *table = row_key_store_name(store, &name) ? calloc(1, sizeof *table) : NULL;
    if (table) {
        table->name = name;
        table->store = store;
    }
    return table;
}

static void free_rows(struct table_row *rows) {
    for (struct table_row *row = rows; row; row = row->hh.next) {
        free(row->figures);
        free(row->distribution.buckets);
    }
    TABLE_FREE(rows);
}

void measure_table_free(struct measure_table *table) {
    free_rows(table->rows);
    free_rows(table->points);
    TABLE_FREE(table->facts);
    free(table);
}

static bool store_measure(struct key_store *store, const struct measure *measure, struct measure *stored) {
    struct measure copy = *measure;
    copy.title = copy.title ? copy.title : copy.name;
    copy.pprof = copy.pprof ? copy.pprof : copy.name;
    if (!row_key_store_name(store, &copy.name) || !row_key_store_name(store, &copy.title) ||
        !row_key_store_name(store, &copy.pprof))
        return false;
    *stored = copy;
    return true;
}

int measure_table_index(const struct measure_table *table, const char *name) {
    for (size_t i = 0; i < table->measure_count; i++) {
        if (strcmp(table->measures[i].name, name) == 0)
            return (int)i;
    }
    return -1;
}

static bool widen_rows(struct table_row *rows, size_t count) {
    for (struct table_row *row = rows; row; row = row->hh.next) {
        struct figure *wider = realloc(row->figures, (count + 1) * sizeof *wider);
        if (!wider)
            return false;
        wider[count] = (struct figure){0};
        row->figures = wider;
    }
    return true;
}

bool measure_table_declare(struct measure_table *table, const struct measure *measure) {
    struct measure stored;
    if (!store_measure(table->store, measure, &stored))
        return false;
    int known = measure_table_index(table, stored.name);
    if (known >= 0) {
        table->measures[known].sampled |= stored.sampled;
        return true;
    }
    size_t count = table->measure_count;
    if (count == MEASURE_TABLE_MAX_MEASURES || !widen_rows(table->rows, count) || !widen_rows(table->points, count))
        return false;
    table->measures[table->measure_count++] = stored;
    return true;
}

bool measure_table_declare_distribution(struct measure_table *table, const struct measure *values) {
    return store_measure(table->store, values, &table->distribution);
}

static struct table_row *new_row(struct table_row **rows, const struct table_key *key, size_t measure_count) {
    struct figure *figures = calloc(measure_count ? measure_count : 1, sizeof *figures);
    struct table_row *row = figures ? calloc(1, sizeof *row) : NULL;
    if (row) {
        memcpy(&row->key, key, sizeof *key);
        row->figures = figures;
        TABLE_ADD(*rows, &row->key, sizeof row->key, row);
    }
    if (!row)
        free(figures);
    return row;
}

struct table_row *measure_table_add(struct measure_table *table, const struct table_key *key,
                                    const struct figure *figures) {
    struct table_key stored = *key;
    stored.depth = key->depth < SNAPSHOT_MAX_FRAMES ? key->depth : SNAPSHOT_MAX_FRAMES;
    if (!row_key_store(table->store, &key->row, &stored.row) ||
        !row_key_store_stack(table->store, stored.depth, &stored.frames))
        return NULL;
    struct table_row **rows = key->end_us ? &table->points : &table->rows;
    struct table_row *row;
    HASH_FIND(hh, *rows, &stored, sizeof stored, row);
    if (!row && !(row = new_row(rows, &stored, table->measure_count)))
        return NULL;
    for (size_t i = 0; i < table->measure_count; i++)
        measure_add(&row->figures[i], figures[i]);
    return row;
}

const struct table_fact *measure_table_fact(const struct measure_table *table, const char *name) {
    const struct table_fact *fact;
    HASH_FIND_STR(table->facts, name, fact);
    return fact;
}

static bool add_text(struct key_store *store, struct table_fact *fact, const char *text) {
    if (!text || (fact->text && strstr(fact->text, text)))
        return true;
    char *joined;
    if (asprintf(&joined, "%s%s%s", fact->text ? fact->text : "", fact->text ? TEXT_SEPARATOR : "", text) < 0)
        return false;
    fact->text = joined;
    bool stored = row_key_store_name(store, &fact->text);
    free(joined);
    return stored;
}

bool measure_table_add_fact(struct measure_table *table, const struct measure *measure, uint64_t value,
                            const char *text) {
    struct measure stored;
    if (!store_measure(table->store, measure, &stored))
        return false;
    struct table_fact *fact;
    HASH_FIND_STR(table->facts, stored.name, fact);
    if (!fact && (fact = calloc(1, sizeof *fact))) {
        fact->measure = stored;
        TABLE_ADD(table->facts, stored.name, strlen(stored.name), fact);
    }
    if (!fact)
        return false;
    struct figure sum = {.value = fact->value};
    measure_add(&sum, (struct figure){.value = value});
    fact->value = stored.kind != MEASURE_SETTING ? sum.value : value > fact->value ? value : fact->value;
    return add_text(table->store, fact, text);
}
