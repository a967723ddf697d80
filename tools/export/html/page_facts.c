#include "tools/export/html/page_facts.h"

#include "runtime/base/spelling.h"
#include "runtime/formats/attach_words.h"
#include "runtime/model/blind_spots.h"
#include "runtime/model/dump_reason.h"
#include "runtime/model/estimates.h"
#include "tools/base/cli.h"

// The page shows those titled Warning, Filter and Figures above its figures as well. `subject` may be NULL.
static void put_fact(struct page *page, const char *side, const char *title, const char *subject, const char *text) {
    if (!text || !*text)
        return;
    json_writer_new_line(&page->json);
    json_writer_open(&page->json, NULL, '{');
    json_writer_optional_text(&page->json, "side", side);
    json_writer_text(&page->json, "title", title);
    json_writer_optional_text(&page->json, "subject", subject);
    json_writer_text(&page->json, "text", text);
    json_writer_close(&page->json, '}');
}

static void put_table_facts(struct page *page, const char *side, const struct measure_table *table) {
    for (const struct table_fact *fact = table->facts; fact; fact = fact->hh.next) {
        json_writer_open(&page->json, NULL, '{');
        json_writer_optional_text(&page->json, "side", side);
        json_writer_text(&page->json, "title", fact->measure.title ? fact->measure.title : fact->measure.name);
        json_writer_optional_text(&page->json, "text", fact->text);
        json_writer_number(&page->json, "value", fact->value);
        json_writer_text(&page->json, "unit", measure_unit_names[fact->measure.unit]);
        json_writer_close(&page->json, '}');
    }
}

static void put_blind_spot(struct page *page, const char *side, const char *words, uint64_t bytes) {
    char text[160];
    snprintf(text, sizeof text, "%s %s bytes more.", words, spell_number(bytes).text);
    put_fact(page, side, "Note", NULL, bytes ? text : NULL);
}

void page_facts_put_profile(struct page *page, const char *side, const char *file, const struct snapshot *snapshot) {
    const struct snapshot_facts *facts = &snapshot->facts;
    enum dump_reason reason = dump_reason_of(facts->reason);
    put_fact(page, side, "File", NULL, file);
    put_fact(page, side, "Command", NULL, facts->command);
    put_fact(page, side, "JVM", NULL, facts->jvm);
    put_fact(page, side, "Host", NULL, facts->host);
    put_fact(page, side, "Options", NULL, facts->arguments);
    if (facts->attached)
        put_fact(page, side, "Attached", NULL, attach_words(facts->attach_ms, facts->attach_pause_ms).text);
    put_fact(page, side, "Written", NULL, dump_reason_words(reason));
    if (dump_reason_lacks_end(reason))
        put_fact(page, side, "Warning", NULL, "The end of the run is missing from this profile.");
    put_fact(page, side, facts->count == COUNT_OBJECTS ? "Warning" : "Figures", NULL, estimates_note(snapshot).text);
    put_blind_spot(page, side, "Code that was not counted may have allocated up to",
                   blind_spots_bytes(snapshot, BLIND_ALL_CODE));
    put_blind_spot(page, side, "The JVM's own objects, which are in no row, took",
                   blind_spots_bytes(snapshot, BLIND_JVM));
    for (const struct measure_table *table = snapshot->tables; table; table = table->next)
        put_table_facts(page, side, table);
    for (const struct remark *note = snapshot->notes; note; note = note->hh.next)
        put_fact(page, side, "Note", NULL, note->text);
    for (const struct process *process = snapshot->processes; process; process = process->hh.next) {
        put_fact(page, side, "Merged file", process->name, process->file);
        put_fact(page, side, "Merged command", process->name, process->command);
    }
    for (const struct remark *remark = snapshot->uncounted; remark; remark = remark->hh.next)
        put_fact(page, side, "Not counted", remark->subject, remark->text);
}

void page_facts_put_request(struct page *page, const struct html_request *request) {
    put_fact(page, NULL, "Figures", NULL, request->heading);
    struct selection given = request->selection ? *request->selection : (struct selection){0};
    given.per = NULL; // no filter: the heading or the page's own menu shows it
    const struct cli_flag flags[] = {SELECTION_FLAGS(given), {0}};
    for (const struct cli_flag *flag = flags; flag->name; flag++)
        put_fact(page, NULL, "Filter", flag->name, *flag->value);
}
