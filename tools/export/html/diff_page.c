// The data of a diff's page: the tables of both profiles, and what script/diff_tables.js needs to pair their rows as
// `jtally diff` does.
#include "runtime/base/interned.h"
#include "tools/base/cli.h"
#include "tools/export/html/html.h"
#include "tools/export/html/page_facts.h"
#include "tools/export/html/page_tables.h"

static void put_changed_lines(struct page *page, const struct changes_request *request) {
    struct json_writer *json = &page->json;
    struct changes changes = changes_of(request);
    json_writer_open(json, NULL, '{');
    json_writer_text(json, "table", request->after.measured.table->name);
    json_writer_open(json, "changes", '[');
    for (const struct change *change = changes.items; change < changes.items + changes.count; change++) {
        json_writer_new_line(json);
        json_writer_open(json, NULL, '[');
        page_put_name(page, change->location);
        page_put_name(page, *change->type ? change->type : NULL);
        for (size_t i = 0; i < change->line_count; i++)
            if (change->lines[i].line)
                json_writer_number(json, NULL, change->lines[i].line);
        json_writer_close(json, ']');
    }
    json_writer_close(json, ']');
    json_writer_close(json, '}');
    changes_free(&changes);
}

// Lines only explain a change. Each table has those of the measure that was asked for, or else of its main one.
static void put_lines(struct page *page, const struct changes_request *asked) {
    json_writer_open(&page->json, "lines", '[');
    for (const struct measure_table *table = NULL; (table = measured_next_table(asked->after.snapshot, table));) {
        struct changes_request request = *asked;
        request.minimum = 0; // the page applies it, to whatever it groups by
        if (table != asked->after.measured.table) {
            request.after.measured = measured_main(table);
            request.before.measured = measured_same(asked->before.snapshot, request.after.measured);
        }
        if (page_tables_shows(table) && request.before.measured.table)
            put_changed_lines(page, &request);
    }
    json_writer_close(&page->json, ']');
}

static void put_plain_names(struct page *page) {
    struct interned *known = NULL;
    json_writer_open(&page->json, "plain_names", '[');
    for (const struct page_name *name = page->names; name; name = name->hh.next) {
        const char *plain = changes_plain_name(&known, name->text);
        if (strcmp(plain, name->text) == 0)
            continue;
        json_writer_open(&page->json, NULL, '[');
        json_writer_number(&page->json, NULL, name->number);
        page_put_name(page, plain);
        json_writer_close(&page->json, ']');
    }
    json_writer_close(&page->json, ']');
    interned_free(&known);
}

static void put_comparison(struct page *page, const struct changes_request *compared) {
    struct json_writer *json = &page->json;
    json_writer_open(json, "diff", '{');
    page_tables_put_untimed(page, "old_tables", compared->before.snapshot);
    json_writer_number(json, "old_operations", compared->before.operations);
    json_writer_number(json, "new_operations", compared->after.operations);
    json_writer_decimal(json, "minimum", (double)compared->minimum, 9);
    json_writer_flag(json, "by_location", compared->by_location);
    json_writer_flag(json, "estimated", compared->estimated);
    put_lines(page, compared);
    put_plain_names(page);
    json_writer_close(json, '}');
}

void html_write_diff(FILE *out, const struct changes_request *compared, const struct html_request *request) {
    struct page page;
    char *subject;
    cli_need_memory(asprintf(&subject, "%s → %s", request->old_file, request->file) >= 0);
    page_begin(&page, subject, compared->after.measured);
    free(subject);
    json_writer_open(&page.json, "facts", '[');
    page_facts_put_request(&page, request);
    page_facts_put_profile(&page, "Old", request->old_file, compared->before.snapshot);
    page_facts_put_profile(&page, "New", request->file, compared->after.snapshot);
    json_writer_close(&page.json, ']');
    page_tables_put_untimed(&page, "tables", compared->after.snapshot);
    put_comparison(&page, compared);
    page_mark_library(&page, compared->after.snapshot);
    page_finish(&page, out);
}
