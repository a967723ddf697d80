#include "tools/export/summary.h"

#include "runtime/base/units.h"
#include "runtime/cpu/cpu_table.h"
#include "runtime/formats/attach_words.h"
#include "runtime/formats/text_operations.h"
#include "runtime/model/dump_reason.h"
#include "runtime/model/estimates.h"
#include "runtime/model/operations.h"
#include "runtime/sampling/verdicts.h"
#include "tools/base/cli.h"
#include "tools/export/changes_text.h"
#include "tools/export/summary_lines.h"
#include "tools/export/summary_total.h"
#include "tools/findings/base/words.h"
#include "tools/findings/findings.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    WIDTH = 120,
    MOST_FINDINGS = 5,
    MOST_REMARKS = 2,
};

// How much of `text` fits in `room` columns, ending at a word where it can.
static size_t fitting_length(const char *text, size_t room) {
    if (strlen(text) <= room)
        return strlen(text);
    const char *space = memrchr(text + room / 2, ' ', room - room / 2);
    size_t length = space ? (size_t)(space - text) : room;
    while (length && (text[length] & 0xC0) == 0x80) // not within a UTF-8 character
        length--;
    return length;
}

// Further lines are indented as far as the label reaches, and what needs more than `lines` is cut off.
static void write_labelled(FILE *out, const char *label, const char *text, int lines) {
    fputs(label, out);
    do {
        char *part = strndup(text, fitting_length(text, WIDTH - strlen(label) - strlen("...")));
        cli_need_memory(part != NULL);
        spell_name(out, part, "");
        text += strlen(part);
        text += *text == ' ';
        free(part);
        if (*text && --lines)
            fprintf(out, "\n%*s", (int)strlen(label), "");
    } while (*text && lines);
    fputs(*text ? "...\n" : "\n", out);
}

static void write_run(FILE *out, const struct snapshot *snapshot) {
    const struct snapshot_facts *facts = &snapshot->facts;
    enum dump_reason reason = dump_reason_of(facts->reason);
    char label[WIDTH / 2 + 20];
    int length = snprintf(label, sizeof label, "%s %s", reason == DUMP_WINDOW ? "A window of" : "Recorded for",
                          words_duration(facts->duration_ms * UNITS_MILLISECOND).text);
    if (snapshot->processes)
        length +=
            snprintf(label + length, sizeof label - (size_t)length, " in %u JVMs", HASH_COUNT(snapshot->processes));
    else if (facts->pid)
        length += snprintf(label + length, sizeof label - (size_t)length, " in process %" PRIu64, facts->pid);
    bool named = facts->command && *facts->command;
    snprintf(label + length, sizeof label - (size_t)length, "%s", named ? ": " : "");
    write_labelled(out, label, named ? facts->command : "", 1);
    summary_total_write_warnings(out, snapshot);
    if (facts->attach_ms)
        fprintf(out, "Attached %s.\n", attach_words(facts->attach_ms, facts->attach_pause_ms).text);
    if (dump_reason_lacks_end(reason))
        fprintf(out, "Written %s, so the end of the run is missing.\n", dump_reason_words(reason));
}

static void write_finding(FILE *out, const struct finding *finding) {
    fprintf(out, "  %s, %s%s: ", finding->kind->title, finding_amount(finding).text,
            finding->run_bytes ? " in one window" : "");
    summary_lines_write_place(out, finding->location);
    fputs(finding->uncounted ? "  (estimated)\n" : "\n", out);
    if (finding->fix)
        write_labelled(out, "      ", finding->fix, 2);
}

// A finding with no fix adds little here to one that has a fix for the same line.
static bool repeats_another(const struct findings *findings, const struct finding *finding) {
    for (const struct finding *other = findings->items; !finding->fix && other < findings->items + findings->count;
         other++) {
        if (other->fix && other->location.line == finding->location.line &&
            strcmp(other->location.method, finding->location.method) == 0)
            return true;
    }
    return false;
}

// Those with a fix come first: the others mostly say when, and the top lines have said where.
static void write_findings(FILE *out, const struct snapshot *snapshot, struct measured measured) {
    struct findings findings;
    (strcmp(measured.table->name, CPU_TABLE) == 0 ? findings_collect_cpu : findings_collect)(&findings, snapshot, 0,
                                                                                             NULL);
    fputs(findings.count ? "\nFindings\n" : "\nFindings: nothing stands out.\n", out);
    char *warning = findings_warning(&findings);
    if (warning)
        write_labelled(out, "  Warning: ", warning, 3);
    free(warning);
    size_t shown = 0;
    for (int with_fix = 1; with_fix >= 0; with_fix--) {
        for (size_t i = 0; i < findings.count && shown < MOST_FINDINGS; i++) {
            if ((findings.items[i].fix != NULL) == with_fix && !repeats_another(&findings, &findings.items[i])) {
                write_finding(out, &findings.items[i]);
                shown++;
            }
        }
    }
    if (shown < findings.count)
        fprintf(out, "  ... and %zu more, which `jtally findings` lists\n", findings.count - shown);
    findings_free(&findings);
}

static void write_remarks(FILE *out, const struct remark *remarks, const char *label) {
    size_t count = 0;
    for (const struct remark *remark = remarks; remark; remark = remark->hh.next) {
        // That note explains marks which the summary does not show.
        if (strcmp(remark->text, VERDICTS_MEANING) == 0 || count++ >= MOST_REMARKS)
            continue;
        char text[3 * WIDTH];
        snprintf(text, sizeof text, "%s%s%s", remark->subject ? remark->subject : "", remark->subject ? ": " : "",
                 remark->text);
        write_labelled(out, label, text, 2);
    }
    if (count > MOST_REMARKS)
        fprintf(out, "%s... and %zu more, which `jtally report` lists\n", label, count - MOST_REMARKS);
}

static void write_uncounted(FILE *out, const struct snapshot *snapshot) {
    const struct snapshot_facts *facts = &snapshot->facts;
    uint64_t counted = snapshot_totals(snapshot).bytes;
    fputc('\n', out);
    if (facts->jvm_bytes > counted && !facts->objects_only && !facts->no_allocations)
        fprintf(out, "Not counted: %s that the JVM reports beyond these, %.1f%% of its figure.\n",
                words_bytes((double)(facts->jvm_bytes - counted)).text,
                100 * (double)(facts->jvm_bytes - counted) / (double)facts->jvm_bytes);
    else if (!snapshot->uncounted && !facts->attached && !facts->no_allocations)
        fputs("Not counted: nothing that jtally knows of.\n", out);
    if (facts->attached && !facts->no_allocations)
        fprintf(out, "Not counted: methods that were running when jtally attached, until they are next called.%s\n",
                estimates_exist(snapshot) ? " See the estimates above." : "");
    write_remarks(out, snapshot->uncounted, "Not counted: ");
    if (facts->jvm_bytes && counted - counted / 10 > facts->jvm_bytes)
        fprintf(out, "Note: the JIT removed at least %.0f%% of these bytes, so they never reached the heap.\n",
                100 * (double)(counted - facts->jvm_bytes) / (double)counted);
    write_remarks(out, snapshot->notes, "Note: ");
}

static void write_files(FILE *out, const char *path) {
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

void summary_write(FILE *out, const struct snapshot *snapshot, const struct export_request *request, const char *path) {
    write_run(out, snapshot);
    summary_total_write(out, snapshot);
    changes_write_heading(out, request->heading);
    summary_lines_write(out, snapshot, request);
    if (snapshot_table(snapshot, OPERATIONS_TABLE))
        fputc('\n', out);
    cli_need_memory(text_write_operations(out, snapshot));
    write_findings(out, snapshot, request->measured);
    write_uncounted(out, snapshot);
    write_files(out, path);
}
