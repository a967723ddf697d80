// The data of one profile's page.
#include "runtime/model/operations.h"
#include "runtime/model/process_facts.h"
#include "tools/base/cli.h"
#include "tools/export/html/html.h"
#include "tools/export/html/page_causal.h"
#include "tools/export/html/page_facts.h"
#include "tools/export/html/page_memory.h"
#include "tools/export/html/page_sources.h"
#include "tools/export/html/page_tables.h"
#include "tools/export/html/page_waiting.h"
#include "tools/findings/findings.h"

static void put_finding(struct json_writer *json, const struct findings *findings, const struct finding *finding) {
    char *summary = finding_summary(findings, finding);
    json_writer_open(json, NULL, '{');
    json_writer_text(json, "kind", finding->kind->name);
    json_writer_text(json, "title", finding->kind->title);
    json_writer_text(json, "amount", finding_amount(finding).text);
    json_writer_number(json, "rank", finding->rank);
    json_writer_flag(json, "grows", finding->kind->tier == TIER_GROWTH);
    json_writer_text(json, "summary", summary);
    json_writer_optional_text(json, "fix", finding->fix);
    json_writer_optional_text(json, "subject", finding->subject);
    findings_json_place(json, finding->location);
    if (finding->kind->timed && finding->end) {
        json_writer_number(json, "start_ns", finding->start);
        json_writer_number(json, "end_ns", finding->end);
    }
    findings_json_stack(json, finding);
    json_writer_close(json, '}');
    free(summary);
}

static void put_findings(struct json_writer *json, const struct findings *findings) {
    json_writer_open(json, "findings", '[');
    for (size_t i = 0; i < findings->count; i++)
        put_finding(json, findings, &findings->items[i]);
    json_writer_close(json, ']');
    char *warning = findings_warning(findings);
    json_writer_optional_text(json, "findings_warning", warning);
    free(warning);
}

static uint64_t figure_named(const struct measure_table *table, const struct table_row *row, const char *measure) {
    int index = measure_table_index(table, measure);
    return index < 0 ? 0 : row->figures[index].value;
}

static void put_operations(struct json_writer *json, const struct measure_table *table) {
    json_writer_open(json, "operations", '[');
    for (const struct table_row *row = table ? table->rows : NULL; row; row = row->hh.next) {
        json_writer_open(json, NULL, '{');
        json_writer_text(json, "name", row->key.row.site.method);
        json_writer_optional_text(json, "process", row->key.row.process);
        json_writer_optional_text(json, "thread", row->key.row.thread);
        json_writer_number(json, "calls", figure_named(table, row, OPERATIONS_OUTERMOST));
        json_writer_number(json, "bytes", figure_named(table, row, OPERATIONS_BYTES));
        json_writer_number(json, "median", distribution_percentile(&row->distribution, 50));
        json_writer_number(json, "p99", distribution_percentile(&row->distribution, 99));
        json_writer_number(json, "maximum", distribution_percentile(&row->distribution, 100));
        json_writer_close(json, '}');
    }
    json_writer_close(json, ']');
}

static void put_processes(struct page *page, const struct snapshot *snapshot) {
    json_writer_text(&page->json, "table_of_processes", measured_allocation.name);
    json_writer_open(&page->json, "processes", '[');
    for (const struct process *process = snapshot->processes; process; process = process->hh.next) {
        json_writer_open(&page->json, NULL, '{');
        json_writer_text(&page->json, "name", process->name);
        json_writer_optional_text(&page->json, "file", process->file);
        json_writer_number(&page->json, "duration_ms", process_facts_of_run(snapshot, process->name, "duration_ms"));
        json_writer_number(&page->json, "jvm_bytes", process_facts_of_run(snapshot, process->name, "jvm_bytes"));
        page_put_figures(page, "figures", &measured_allocation, PAGE_FIGURES_OF(process->totals));
        json_writer_close(&page->json, '}');
    }
    json_writer_close(&page->json, ']');
}

// A profile that knows the application's packages also lists its methods, and so tells them from all the others.
static void mark_library_frames(struct page *page, const struct snapshot *snapshot) {
    if (!snapshot->facts.app || !snapshot->known)
        return;
    for (struct page_name *name = page->names; name; name = name->hh.next)
        name->library = true;
    for (const struct known_location *known = snapshot->known; known; known = known->hh.next) {
        struct page_name *name;
        HASH_FIND(hh, page->names, known->method, strlen(known->method), name);
        if (name)
            name->library = false;
    }
}

void html_write(FILE *out, const struct snapshot *snapshot, const struct html_request *request) {
    struct page page;
    struct json_writer *json = &page.json;
    struct findings findings;
    findings_collect(&findings, snapshot, 0, NULL);
    bool is_asked = request->selection && request->selection->by;
    struct measured first = !is_asked && page_waiting_leads(&findings)
                                ? measured_main(snapshot_table(snapshot, WAITING_TABLE))
                                : request->measure;
    page_begin(&page, snapshot->facts.command ? snapshot->facts.command : request->file, first);
    json_writer_number(json, "duration_ms", snapshot->facts.duration_ms);
    json_writer_number(json, "jvm_bytes", snapshot->facts.jvm_bytes);
    json_writer_open(json, "facts", '[');
    page_facts_put_request(&page, request);
    page_facts_put_profile(&page, NULL, request->file, snapshot);
    json_writer_close(json, ']');
    put_findings(json, &findings);
    findings_free(&findings);
    put_operations(json, snapshot_table(snapshot, OPERATIONS_TABLE));
    page_waiting_put_times(json, snapshot);
    if (request->selection && request->selection->per) {
        json_writer_open(json, "per", '{');
        json_writer_text(json, "name", request->selection->per);
        json_writer_number(json, "calls", request->selection->operations);
        json_writer_close(json, '}');
    }
    put_processes(&page, snapshot);
    page_memory_put(&page, snapshot);
    page_tables_put(&page, snapshot);
    mark_library_frames(&page, snapshot);
    if (request->causal)
        page_causal_put(&page, request->causal);
    if (request->source)
        page_sources_put(&page, snapshot, request->source);
    page_mark_library(&page, snapshot);
    page_finish(&page, out);
}
