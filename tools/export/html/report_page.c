// The data of one profile's page.
#include "runtime/formats/timeline_json.h"
#include "tools/analysis/call_paths.h"
#include "tools/base/cli.h"
#include "tools/export/html/html.h"
#include "tools/export/html/page.h"
#include "tools/findings/findings.h"

#include <inttypes.h>

static void put_fact(struct page *page, const char *title, const char *subject, const char *text) {
    if (!text || !*text)
        return;
    fprintf(page->data, "[\"%s\",", title);
    page_put_string(page, text);
    if (subject) {
        fputc(',', page->data);
        page_put_string(page, subject);
    }
    fputs("],\n", page->data);
}

static void put_facts(struct page *page, const struct snapshot *snapshot) {
    const struct snapshot_facts *facts = &snapshot->facts;
    fprintf(page->data, "\"duration_ms\":%" PRIu64 ",\"jvm_bytes\":%" PRIu64 ",\"facts\":[", facts->duration_ms,
            facts->jvm_bytes);
    put_fact(page, "Command", NULL, facts->command);
    put_fact(page, "JVM", NULL, facts->jvm);
    put_fact(page, "Host", NULL, facts->host);
    put_fact(page, "Options", NULL, facts->arguments);
    for (const struct remark *note = snapshot->notes; note; note = note->hh.next)
        put_fact(page, "Note", NULL, note->text);
    for (const struct remark *remark = snapshot->uncounted; remark; remark = remark->hh.next)
        put_fact(page, "Not counted", remark->subject, remark->text);
    fputs("[\"Drawn by\",\"jtally " JTALLY_VERSION "\"]],\n", page->data);
}

static void put_rows(struct page *page, const struct snapshot *snapshot) {
    fputs("\"rows\":[", page->data);
    for (const struct row *row = snapshot->rows; row; row = row->hh.next) {
        page_begin_row(page, &row->key, row->verdict == JIT_REMOVED, row == snapshot->rows);
        page_put_totals(page, row->totals);
        fputc(']', page->data);
    }
    fputs("],\n", page->data);
}

struct path_writer {
    struct page *page;
    const struct row *row; // paths come in the order of their rows
    size_t row_number;
    const char *separator;
};

static void put_path(const struct call_path *path, void *context) {
    struct path_writer *writer = context;
    for (; writer->row != path->row; writer->row = writer->row->hh.next)
        writer->row_number++;
    fprintf(writer->page->data, "%s[%zu", writer->separator, writer->row_number);
    page_put_totals(writer->page, path->totals);
    for (size_t i = 0; i < path->depth; i++)
        page_put_place(writer->page, path->frames[i]);
    fputc(']', writer->page->data);
    writer->separator = ",\n";
}

// With no stacks, the page makes the paths from the rows.
static void put_paths(struct page *page, const struct snapshot *snapshot) {
    fputs("\"paths\":[", page->data);
    if (snapshot->stacks)
        call_paths_walk(snapshot, put_path, &(struct path_writer){page, snapshot->rows, 0, ""});
    fputs("],\n", page->data);
}

static void put_findings(struct page *page, const struct snapshot *snapshot) {
    struct findings findings;
    findings_collect(&findings, snapshot, 0, NULL);
    fputs("\"findings\":", page->data);
    findings_write_json(page->data, &findings);
    if (findings.timeline) {
        fputs(",\"timeline\":", page->data);
        cli_need_memory(timeline_write_json(page->data, findings.timeline));
    }
    fputs(",\n", page->data);
    findings_free(&findings);
}

void html_write(FILE *out, const struct snapshot *snapshot, bool by_objects) {
    struct page page;
    page_begin(&page, &snapshot->facts, !snapshot->facts.objects_only, by_objects);
    put_facts(&page, snapshot);
    put_findings(&page, snapshot);
    put_rows(&page, snapshot);
    put_paths(&page, snapshot);
    page_finish(&page, out);
}
