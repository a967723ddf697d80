// The data of a diff's page: the changed lines as `jtally diff` lists them, and what stayed the same around them.
#include "runtime/base/interned.h"
#include "tools/base/cli.h"
#include "tools/export/html/html.h"
#include "tools/export/html/page.h"

#include <math.h>

struct diff_writer {
    struct page page;
    const struct changes *changes;
    struct interned *names; // the two snapshots each have their own copy of a name
    bool any_row;
};

static struct totals totals_of(const struct diff_writer *writer, struct change_amounts amounts) {
    uint64_t first = (uint64_t)roundl(amounts.values[0]), second = (uint64_t)roundl(amounts.values[1]);
    return writer->changes->column_count == 2 ? (struct totals){second, first} : (struct totals){first, 0};
}

static void put_row(struct diff_writer *writer, const struct line_change *line) {
    struct row_key key = {.type = interned_add(&writer->names, line->type),
                          .site = {interned_add(&writer->names, line->location), line->line}};
    cli_need_memory(key.type && key.site.method);
    page_begin_row(&writer->page, &key, false, !writer->any_row);
    page_put_totals(&writer->page, totals_of(writer, line->after));
    page_put_totals(&writer->page, totals_of(writer, line->before));
    fputc(']', writer->page.data);
    writer->any_row = true;
}

static void put_change(struct diff_writer *writer, const struct change *change) {
    struct line_change rest = {change->location, change->type, 0, change->before, change->after};
    for (const struct line_change *line = change->lines; line < change->lines + change->line_count; line++) {
        put_row(writer, line);
        for (size_t i = 0; i < CHANGES_MAX_COLUMNS; i++) {
            rest.before.values[i] = fmaxl(rest.before.values[i] - line->before.values[i], 0);
            rest.after.values[i] = fmaxl(rest.after.values[i] - line->after.values[i], 0);
        }
    }
    if (!change_lines_is_empty(rest.after))
        put_row(writer, &rest);
}

void html_write_diff(FILE *out, const struct snapshot *after, const struct changes *changes) {
    struct diff_writer writer = {.changes = changes};
    if (changes->columns[changes->column_count - 1] != &measured_allocation.measures[MEASURED_OBJECTS])
        cli_fail("--format html compares only bytes and objects");
    page_begin(&writer.page, &after->facts, changes->column_count == 2, changes->ranked + 1 == changes->column_count);
    fputs("\"diff\":true,\"facts\":[],\"paths\":[],\"rows\":[", writer.page.data);
    for (size_t i = 0; i < changes->count; i++)
        put_change(&writer, &changes->items[i]);
    for (size_t i = 0; i < changes->unchanged_count; i++)
        put_row(&writer, &changes->unchanged[i]);
    fputs("],\n", writer.page.data);
    page_finish(&writer.page, out);
    interned_free(&writer.names);
}
