// The data of a diff's page: a row for each change that `jtally diff` lists, and what stayed the same around them.
#include "tools/base/cli.h"
#include "tools/export/html/html.h"
#include "tools/export/html/page_facts.h"
#include "tools/export/html/page_tables.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

struct diff_writer {
    struct page page;
    struct changes changes;
    struct measure_table columns; // declares the measures of `changes`
};

// A figure per operation has a fraction.
static void put_amounts(struct diff_writer *writer, struct change_amounts amounts) {
    for (size_t i = 0; i < writer->changes.column_count; i++) {
        long double value = amounts.values[i];
        json_writer_decimal(&writer->page.json, NULL, (double)value, value == floorl(value) ? 0 : 6);
    }
}

static void put_figures(struct diff_writer *writer, const char *key, struct change_amounts before,
                        struct change_amounts after) {
    json_writer_open(&writer->page.json, key, '[');
    put_amounts(writer, after);
    put_amounts(writer, before);
    json_writer_close(&writer->page.json, ']');
}

// Lines only explain a change, so they stand beside its row as text. The caller frees it.
static char *explain(const struct changes *changes, const struct change *change) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    cli_need_memory(out);
    for (size_t i = 0; i < change->line_count; i++)
        if (change->lines[i].line)
            fprintf(out, "%s%" PRIu32, ftell(out) ? ", " : "", change->lines[i].line);
    struct line_change summary = changes_summary(change);
    if (changes_is_estimated_row(changes, &summary))
        fputs(" (estimated)", out);
    if (changes_within_margin(change->before, change->after, changes->ranked))
        fputs(" (within the margin of error)", out);
    cli_need_memory(fclose(out) == 0 && text);
    return text;
}

static void put_row(struct diff_writer *writer, struct line_change line, const char *explanation) {
    struct row_key key = {.type = *line.type ? line.type : NULL, .site.method = line.location};
    page_begin_row(&writer->page, &key, false);
    put_figures(writer, NULL, line.before, line.after);
    json_writer_optional_text(&writer->page.json, NULL, explanation);
    json_writer_close(&writer->page.json, ']');
}

static void put_table(struct diff_writer *writer, const struct changes_request *request) {
    struct json_writer *json = &writer->page.json;
    struct changes *changes = &writer->changes;
    *changes = changes_of(request);
    writer->columns.name = request->after.measured.table->name;
    writer->columns.measure_count = changes->column_count;
    for (size_t i = 0; i < changes->column_count; i++)
        writer->columns.measures[i] = *changes->columns[i];
    page_begin_table(&writer->page, &writer->columns, false);
    put_figures(writer, "total", changes->before, changes->after);
    json_writer_number(json, "hidden", changes->hidden);
    json_writer_open(json, "rows", '[');
    for (size_t i = 0; i < changes->count; i++) {
        char *explanation = explain(changes, &changes->items[i]);
        put_row(writer, changes_summary(&changes->items[i]), explanation);
        free(explanation);
    }
    for (size_t i = 0; i < changes->unchanged_count; i++)
        put_row(writer, changes->unchanged[i], NULL);
    json_writer_close(json, ']');
    json_writer_close(json, '}');
    changes_free(changes);
}

// One comparison covers both measures of a pair. The minimum is in the unit of the measure that was asked for.
static void put_tables(struct diff_writer *writer, const struct changes_request *asked) {
    for (const struct measure_table *table = NULL; (table = measured_next_table(asked->after.snapshot, table));) {
        for (size_t i = 0; page_tables_shows(table) && i < (table->paired ? 1 : table->measure_count); i++) {
            struct changes_request request = *asked;
            request.with_unchanged = true;
            if (table != asked->after.measured.table || (!table->paired && i != asked->after.measured.index)) {
                request.after.measured = table->paired ? measured_main(table) : (struct measured){table, i};
                request.before.measured = measured_same(asked->before.snapshot, request.after.measured);
                request.minimum = 0;
            }
            if (request.before.measured.table)
                put_table(writer, &request);
        }
    }
}

void html_write_diff(FILE *out, const struct changes_request *compared, const struct html_request *request) {
    struct diff_writer writer = {0};
    struct json_writer *json = &writer.page.json;
    char *subject;
    cli_need_memory(asprintf(&subject, "%s → %s", request->old_file, request->file) >= 0);
    page_begin(&writer.page, subject, compared->after.measured);
    free(subject);
    json_writer_flag(json, "diff", true);
    json_writer_open(json, "facts", '[');
    page_facts_put_request(&writer.page, request);
    page_facts_put_profile(&writer.page, "Old", request->old_file, compared->before.snapshot);
    page_facts_put_profile(&writer.page, "New", request->file, compared->after.snapshot);
    json_writer_close(json, ']');
    json_writer_open(json, "tables", '[');
    put_tables(&writer, compared);
    json_writer_close(json, ']');
    page_mark_library(&writer.page, compared->after.snapshot);
    page_finish(&writer.page, out);
}
