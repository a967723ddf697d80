#include "tools/export/summary.h"

#include "runtime/base/packages.h"
#include "runtime/base/units.h"
#include "runtime/cpu/cpu_table.h"
#include "runtime/formats/attach_words.h"
#include "runtime/formats/text_operations.h"
#include "runtime/model/dump_reason.h"
#include "runtime/model/estimates.h"
#include "runtime/model/operations.h"
#include "runtime/sampling/verdicts.h"
#include "tools/base/cli.h"
#include "tools/export/balance_text.h"
#include "tools/export/summary_findings.h"
#include "tools/export/summary_lines.h"
#include "tools/export/summary_text.h"
#include "tools/export/summary_total.h"
#include "tools/export/summary_waiting.h"
#include "tools/findings/base/words.h"
#include "tools/findings/findings.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_REMARKS = 2
};

static void write_run(FILE *out, const struct summary *summary) {
    const struct snapshot *snapshot = summary->snapshot;
    const struct snapshot_facts *facts = &snapshot->facts;
    enum dump_reason reason = dump_reason_of(facts->reason);
    char label[SUMMARY_WIDTH / 2 + 20];
    int length = snprintf(label, sizeof label, "%s %s", reason == DUMP_WINDOW ? "A window of" : "Recorded for",
                          words_duration(facts->duration_ms * UNITS_MILLISECOND).text);
    if (snapshot->processes)
        length +=
            snprintf(label + length, sizeof label - (size_t)length, " in %u JVMs", HASH_COUNT(snapshot->processes));
    else if (facts->pid)
        length += snprintf(label + length, sizeof label - (size_t)length, " in process %" PRIu64, facts->pid);
    bool named = facts->command && *facts->command;
    snprintf(label + length, sizeof label - (size_t)length, "%s", named ? ": " : "");
    summary_text_write(out, label, named ? facts->command : "", 1);
    summary_total_write_warnings(out, snapshot);
    if (facts->attach_ms)
        fprintf(out, "Attached %s.\n", attach_words(facts->attach_ms, facts->attach_pause_ms).text);
    if (dump_reason_lacks_end(reason))
        fprintf(out, "Written %s, so the end of the run is missing.\n", dump_reason_words(reason));
}

static void write_remarks(FILE *out, const struct remark *remarks, const char *label) {
    size_t count = 0;
    bool has_choice = false;
    for (const struct remark *remark = remarks; remark; remark = remark->hh.next) {
        // That note explains marks which the summary does not show.
        if (strcmp(remark->text, VERDICTS_MEANING) == 0)
            continue;
        // Every line above rests on the choice of packages, so the first note of one is never left out.
        bool is_choice = !has_choice && strncmp(remark->text, PACKAGES_CHOSEN, strlen(PACKAGES_CHOSEN)) == 0;
        has_choice |= is_choice;
        if (!is_choice && count++ >= MOST_REMARKS)
            continue;
        char text[3 * SUMMARY_WIDTH];
        snprintf(text, sizeof text, "%s%s%s", remark->subject ? remark->subject : "", remark->subject ? ": " : "",
                 remark->text);
        summary_text_write(out, label, text, 2);
    }
    if (count > MOST_REMARKS)
        fprintf(out, "%s... and %zu more, which `jtally report` lists\n", label, count - MOST_REMARKS);
}

static void write_uncounted(FILE *out, const struct summary *summary) {
    const struct snapshot *snapshot = summary->snapshot;
    const struct snapshot_facts *facts = &snapshot->facts;
    uint64_t counted = snapshot_totals(snapshot).bytes;
    fputc('\n', out);
    if (facts->jvm_bytes > counted && !facts->objects_only && !facts->no_allocations)
        fprintf(out, "Not counted: %s that the JVM reports beyond these, %.1f%% of its figure.\n",
                words_bytes((double)(facts->jvm_bytes - counted)).text,
                100 * (double)(facts->jvm_bytes - counted) / (double)facts->jvm_bytes);
    else if (!snapshot->uncounted && !facts->attached && !facts->no_allocations)
        fputs("Not counted: nothing that jtally knows of.\n", out);
    if (facts->attached && !facts->no_allocations && facts->count != COUNT_SAMPLES)
        fprintf(out, "Not counted: methods that were running when jtally attached, until they are next called.%s\n",
                estimates_in_total(snapshot).value ? " See the estimates above." : "");
    write_remarks(out, snapshot->uncounted, "Not counted: ");
    if (facts->jvm_bytes && counted - counted / 10 > facts->jvm_bytes)
        fprintf(out, "Note: the JIT removed at least %.0f%% of these bytes, so they never reached the heap.\n",
                100 * (double)(counted - facts->jvm_bytes) / (double)counted);
    write_remarks(out, snapshot->notes, "Note: ");
}

static void write_files(FILE *out, const struct summary *summary) {
    const char *path = summary->path;
    if (strcmp(path, "-") == 0)
        return;
    fputs("\nProfile: ", out);
    spell_name(out, path, "");
    const char *extension = strrchr(path, '.');
    char *page = NULL;
    if (extension && strcmp(extension, ".json") == 0)
        cli_need_memory(asprintf(&page, "%.*s.html", (int)(extension - path), path) >= 0);
    if (page && access(page, F_OK) == 0) {
        fputs("   Page: ", out);
        spell_name(out, page, "");
    }
    fputc('\n', out);
    free(page);
}

static void write_operations(FILE *out, const struct summary *summary) {
    if (snapshot_table(summary->snapshot, OPERATIONS_TABLE))
        fputc('\n', out);
    cli_need_memory(text_write_operations(out, summary->snapshot));
}

// From the top of the screen. A section writes nothing if it has no news, and starts with an empty line if it has a
// heading.
// clang-format off
static void (*const sections[])(FILE *out, const struct summary *summary) = {
    write_run,
    summary_waiting_write_first,
    summary_total_write,
    summary_lines_write,
    summary_waiting_write_later,
    write_operations,
    balance_text_write_summary,
    summary_findings_write,
    write_uncounted,
    write_files,
};
// clang-format on

void summary_write(FILE *out, const struct snapshot *snapshot, const struct export_request *request, const char *path) {
    struct findings findings;
    bool by_cpu = strcmp(request->measured.table->name, CPU_TABLE) == 0;
    (by_cpu ? findings_collect_cpu : findings_collect)(&findings, snapshot, 0, NULL);
    for (size_t i = 0; i < sizeof sections / sizeof *sections; i++)
        sections[i](out, &(struct summary){snapshot, request, &findings, path});
    findings_free(&findings);
}
