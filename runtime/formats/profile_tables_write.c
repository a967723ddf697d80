#include "runtime/formats/profile_tables.h"

#include "runtime/base/tables.h"

#include <inttypes.h>

static int compare_rows(const void *left, const void *right) {
    const struct table_key *a = &(*(const struct table_row *const *)left)->key;
    const struct table_key *b = &(*(const struct table_row *const *)right)->key;
    int order = TABLE_ORDER(a->end_us, b->end_us);
    order = order ? order : TABLE_ORDER(a->start_us, b->start_us);
    order = order ? order : row_key_compare(&a->row, &b->row);
    return order ? order : row_key_compare_stacks(a->frames, a->depth, b->frames, b->depth);
}

static void number_frames(struct profile_writer *writer, const struct table_row *rows) {
    struct entry_list list = PROFILE_ENTRIES_OF(writer, rows, compare_rows);
    for (size_t i = 0; i < list.count; i++) {
        const struct table_row *row = list.entries[i];
        profile_entries_number_frames(writer, row->key.frames, row->key.depth);
    }
    free(list.entries);
}

void profile_tables_number_frames(struct profile_writer *writer, const struct measure_table *tables) {
    for (const struct measure_table *table = tables; table; table = table->next) {
        number_frames(writer, table->rows);
        number_frames(writer, table->points);
    }
}

// Leaves the object open.
static void open_measure(struct json_writer *json, const char *key, const struct measure *measure) {
    json_writer_open(json, key, '{');
    json_writer_text(json, "name", measure->name);
    json_writer_optional_text(json, "title", measure->title == measure->name ? NULL : measure->title);
    json_writer_text(json, "unit", measure_unit_names[measure->unit]);
    json_writer_text(json, "kind", measure_kind_names[measure->kind]);
    json_writer_optional_flag(json, "sampled", measure->sampled);
    json_writer_optional_text(json, "pprof", measure->pprof == measure->name ? NULL : measure->pprof);
}

static void write_declaration(struct json_writer *json, const struct measure_table *table) {
    json_writer_new_line(json);
    json_writer_open(json, NULL, '{');
    json_writer_text(json, "name", table->name);
    json_writer_open(json, "measures", '[');
    for (size_t i = 0; i < table->measure_count; i++) {
        open_measure(json, NULL, &table->measures[i]);
        json_writer_close(json, '}');
    }
    json_writer_close(json, ']');
    if (table->distribution.name) {
        open_measure(json, "distribution", &table->distribution);
        json_writer_close(json, '}');
    }
    json_writer_open(json, "facts", '[');
    for (const struct table_fact *fact = table->facts; fact; fact = fact->hh.next) {
        open_measure(json, NULL, &fact->measure);
        if (fact->text)
            json_writer_text(json, "text", fact->text);
        else
            json_writer_number(json, "value", fact->value);
        json_writer_close(json, '}');
    }
    json_writer_close(json, ']');
    json_writer_close(json, '}');
}

static uint64_t value_of(struct figure figure) {
    return figure.value;
}

// An object with a member for each measure whose part is not zero. With none, it is left out.
static void write_figures(struct json_writer *json, const char *key, const struct measure_table *table,
                          const struct figure *figures, uint64_t (*part)(struct figure)) {
    bool opened = false;
    for (size_t i = 0; i < table->measure_count; i++) {
        uint64_t number = part(figures[i]);
        if (!number)
            continue;
        if (!opened)
            json_writer_open(json, key, '{');
        opened = true;
        json_writer_key(json, table->measures[i].name);
        fprintf(json->out, "%" PRIu64, number);
    }
    if (opened)
        json_writer_close(json, '}');
}

static void write_distribution(struct json_writer *json, const struct distribution *distribution) {
    json_writer_open(json, "distribution", '[');
    for (size_t i = 0; i < distribution->count; i++) {
        json_writer_open(json, NULL, '[');
        json_writer_number(json, NULL, distribution->buckets[i].value);
        json_writer_number(json, NULL, distribution->buckets[i].count);
        json_writer_close(json, ']');
    }
    json_writer_close(json, ']');
    json_writer_number(json, "maximum", distribution->maximum);
}

static void write_rows(struct profile_writer *writer, const struct measure_table *table, const struct table_row *rows) {
    struct json_writer *json = &writer->json;
    struct entry_list list = PROFILE_ENTRIES_OF(writer, rows, compare_rows);
    for (size_t i = 0; i < list.count; i++) {
        const struct table_row *row = list.entries[i];
        json_writer_new_line(json);
        json_writer_open(json, NULL, '{');
        json_writer_text(json, "table", table->name);
        json_writer_optional_number(json, "start_us", row->key.start_us);
        json_writer_optional_number(json, "end_us", row->key.end_us);
        profile_entries_write_key(writer, &row->key.row);
        write_figures(json, "values", table, row->figures, value_of);
        write_figures(json, "margins", table, row->figures, measure_margin);
        if (row->distribution.count)
            write_distribution(json, &row->distribution);
        if (row->key.depth)
            profile_entries_write_stack(writer, row->key.frames, row->key.depth);
        json_writer_close(json, '}');
    }
    free(list.entries);
}

void profile_tables_write(struct profile_writer *writer, const struct measure_table *tables) {
    struct json_writer *json = &writer->json;
    if (!tables)
        return;
    json_writer_new_line(json);
    json_writer_open(json, "tables", '[');
    for (const struct measure_table *table = tables; table; table = table->next)
        write_declaration(json, table);
    json_writer_new_line(json);
    json_writer_close(json, ']');
    json_writer_new_line(json);
    json_writer_open(json, "table_rows", '[');
    for (const struct measure_table *table = tables; table; table = table->next) {
        write_rows(writer, table, table->rows);
        write_rows(writer, table, table->points);
    }
    json_writer_new_line(json);
    json_writer_close(json, ']');
}
