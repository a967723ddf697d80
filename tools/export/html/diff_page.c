// The data of a diff's page: the changed lines as `jtally diff` lists them, and what stayed the same around them.
#include "runtime/base/interned.h"
#include "runtime/base/tables.h"
#include "tools/base/cli.h"
#include "tools/export/html/html.h"
#include "tools/export/html/page.h"

struct subject {
    const char *location, *type;
};

struct changed {
    struct subject subject;
    UT_hash_handle hh;
};

struct diff_writer {
    struct page page;
    struct interned *names; // the two snapshots each have their own copy of a name
    struct changed *changed;
    bool any_row;
};

static struct subject subject_of(struct diff_writer *writer, const char *location, const char *type) {
    struct subject subject = {interned_add(&writer->names, location), interned_add(&writer->names, type)};
    cli_need_memory(subject.location && subject.type);
    return subject;
}

static void put_row(struct diff_writer *writer, struct subject subject, struct line_change line) {
    struct row_key key = {.type = subject.type, .site = {subject.location, line.line}};
    page_begin_row(&writer->page, &key, false, !writer->any_row);
    page_put_totals(&writer->page, line.after);
    page_put_totals(&writer->page, line.before);
    fputc(']', writer->page.data);
    writer->any_row = true;
}

static void put_change(struct diff_writer *writer, const struct change *change) {
    struct changed *changed = calloc(1, sizeof *changed);
    cli_need_memory(changed);
    changed->subject = subject_of(writer, change->location, change->type);
    struct line_change rest = {0, change->before, change->after};
    for (const struct line_change *line = change->lines; line < change->lines + change->line_count; line++) {
        put_row(writer, changed->subject, *line);
        rest.before = totals_less(rest.before, line->before);
        rest.after = totals_less(rest.after, line->after);
    }
    if (rest.after.objects || rest.after.bytes)
        put_row(writer, changed->subject, rest);
    TABLE_ADD(writer->changed, &changed->subject, sizeof changed->subject, changed);
    cli_need_memory(changed);
}

static bool is_changed(const struct diff_writer *writer, const struct subject *subject) {
    const struct changed *changed;
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it takes the bytes of pointers for garbage
    HASH_FIND(hh, writer->changed, subject, sizeof *subject, changed);
    return changed != NULL;
}

static void put_if_unchanged(struct diff_writer *writer, const struct row *row, bool objects_only) {
    struct place location = snapshot_location(&row->key);
    struct subject subject = subject_of(writer, location.method, row->key.type);
    struct totals totals = {row->totals.objects, objects_only ? 0 : row->totals.bytes};
    if (!is_changed(writer, &subject))
        put_row(writer, subject, (struct line_change){location.line, totals, totals});
}

void html_write_diff(FILE *out, const struct snapshot *after, const struct changes *changes) {
    struct diff_writer writer = {0};
    page_begin(&writer.page, &after->facts, !changes->objects_only, changes->by_objects);
    fputs("\"diff\":true,\"facts\":[],\"paths\":[],\"rows\":[", writer.page.data);
    for (size_t i = 0; i < changes->count; i++)
        put_change(&writer, &changes->items[i]);
    for (const struct row *row = after->rows; row; row = row->hh.next)
        put_if_unchanged(&writer, row, changes->objects_only);
    fputs("],\n", writer.page.data);
    page_finish(&writer.page, out);
    TABLE_FREE(writer.changed);
    interned_free(&writer.names);
}
