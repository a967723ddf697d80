#include "tools/export/summary_lines.h"
#include "runtime/survival/survival_table.h"

#include "runtime/cpu/cpu_table.h"
#include "runtime/model/grouping.h"
#include "runtime/model/metered.h"
#include "runtime/model/operations.h"
#include "runtime/offheap/offheap_kinds.h"
#include "tools/analysis/amounts.h"
#include "tools/analysis/chosen_measure.h"
#include "tools/analysis/line_work.h"
#include "tools/analysis/ranking.h"
#include "tools/analysis/regroup.h"
#include "tools/export/changes_text.h"
#include "tools/export/costs_text.h"
#include "tools/export/summary_text.h"
#include "tools/export/summary_waiting.h"
#include "tools/findings/base/words.h"

#include <math.h>
#include <string.h>

enum {
    MAIN_LINES = 6,
    SIDE_LINES = 3,
    LEAST_SIDE_BYTES = 1 << 20,
    LEAST_OWN_LINES = 2,
    PLACE_COLUMN = 24,
    PER_CALL_WIDTH = 12,
    LEAST_PERCENT = 5, // of a line, for a part of it to be named
};

// The calls of the profile's one operation, or 0 if it has none or several.
static uint64_t calls_of_sole_operation(const struct snapshot *snapshot) {
    const struct measure_table *table = snapshot_table(snapshot, OPERATIONS_TABLE);
    int index = table ? measure_table_index(table, OPERATIONS_OUTERMOST) : -1;
    return index >= 0 && HASH_COUNT(table->rows) == 1 ? table->rows->figures[index].value : 0;
}

static const char *accuracy_of(const struct snapshot *snapshot, struct measured measured) {
    enum count_mode mode = measured.table == &measured_allocation ? snapshot->facts.count : COUNT_OBJECTS;
    if (mode == COUNT_LINES && measured.index == MEASURED_BYTES)
        return "exact, unless marked as estimated; types are estimates";
    if (mode != COUNT_OBJECTS || chosen_measure(measured)->sampled)
        return "estimated from samples";
    return measured_has_estimated_rows(snapshot, measured.table) ? "counted, unless marked as estimated" : "exact";
}

static void write_heading(FILE *out, const struct measure *measure, const char *accuracy, uint64_t total,
                          uint64_t calls) {
    fputc('\n', out);
    spell_name(out, measure->title, "");
    fprintf(out, " by line (%s)", accuracy);
    if (measure->sampled)
        fprintf(out, ", of %s in all", amounts_spell(total, measure->unit).text);
    fputs(calls ? ", with the amount per call\n" : "\n", out);
}

// A type's simple name is enough beside a line, and leaves room for that.
static void write_main_type(FILE *out, const struct ranked *line) {
    if (!line->parts || strcmp(line->parts->name.method, SNAPSHOT_UNKNOWN) == 0 ||
        strcmp(line->parts->name.method, METERED_TYPE) == 0)
        return;
    fprintf(out, "  (%d%% ", (int)(100.0L * line->parts->rank / line->rank));
    spell_name(out, words_short_type(line->parts->name.method), "");
    fputc(')', out);
}

static int percent_of(const struct work_part *part, const struct line_work *work) {
    return part ? (int)lroundl(100.0L * part->totals.bytes / work->totals.bytes) : 0;
}

static void say_work(FILE *out, const struct line_work *work) {
    const struct work_part *worker = line_work_largest(work->workers), *call = line_work_largest(work->calls);
    const struct work_part *above = line_work_largest(work->passed);
    if (work->loading > work->totals.bytes / 2) {
        fputs("mostly loading classes", out);
        return;
    }
    // A line can make several calls. The worker is under the largest if the others are too small to hold it.
    int by_worker = percent_of(worker, work), by_call = percent_of(call, work);
    bool is_under_call = by_call >= by_worker && 100 - by_call < by_worker;
    if (by_worker >= LEAST_PERCENT && (is_under_call || by_call < 2 * by_worker)) {
        fprintf(out, "about %d%% %s %s", by_worker, packages_is_library_label(worker->name.method) ? "for" : "in",
                words_short_method(worker->name.method));
        if (is_under_call && call->name.method != worker->name.method)
            fprintf(out, ", through %s", words_short_method(call->name.method));
    } else if (by_call >= LEAST_PERCENT) {
        fprintf(out, "%d%% in %s", by_call, words_short_method(call->name.method));
    }
    if (work->loading > work->totals.bytes / 5)
        fprintf(out, "%sabout %.0f%% loading classes", ftell(out) ? "; " : "",
                100 * (double)work->loading / (double)work->totals.bytes);
    if (packages_is_library_label(work->location.method) && work->passed_on > work->totals.bytes / 2)
        fprintf(out, "%spassed on by %s%s", ftell(out) ? "; " : "", words_short_method(above->name.method),
                grouping_suffix((struct label){.line = above->name.line}).text);
}

// Under a line, the library method that does its work. Nothing if the line does that itself.
static void write_work(FILE *out, const struct line_work *work, int column) {
    char text[2 * SUMMARY_WIDTH] = "", indent[SUMMARY_WIDTH];
    FILE *sentence = work && work->totals.bytes ? fmemopen(text, sizeof text - 1, "w") : NULL;
    if (!sentence)
        return;
    say_work(sentence, work);
    fclose(sentence);
    snprintf(indent, sizeof indent, "%*s", column + 2, "");
    if (*text)
        summary_text_write(out, indent, text, 2);
}

// Only the main table has `works`.
static void write_table(FILE *out, const struct snapshot *snapshot, struct measured measured, uint64_t calls,
                        size_t most, const struct line_works *works) {
    const struct measure *measure = chosen_measure(measured);
    uint64_t total = measured_total(snapshot, measured).value;
    if (!total || (!works && measure->unit == MEASURE_BYTES && total < LEAST_SIDE_BYTES))
        return;
    calls = measure->kind == MEASURE_COUNTER ? calls : 0;
    bool mixed = measured_has_estimated_rows(snapshot, measured.table);
    write_heading(out, measure, accuracy_of(snapshot, measured), total, calls);
    struct ranked *ranking = ranking_of(snapshot, measured, RANKING_BY_LOCATION);
    size_t shown = 0, own = 0;
    for (const struct ranked *line = ranking; line && line->rank; line = line->hh.next) {
        // Where libraries fill the main table, as a build tool's do, the user's largest lines follow them.
        bool is_own = *line->name.method != '<';
        if (shown >= most && !(works && is_own && own < LEAST_OWN_LINES))
            continue;
        shown++;
        own += is_own;
        fprintf(out, "%15s %5.1f%%", amounts_spell(line->rank, measure->unit).text,
                100 * (double)line->rank / (double)total);
        if (calls)
            fprintf(out, " %11s", amounts_spell((long double)line->rank / calls, measure->unit).text);
        fputs("  ", out);
        summary_text_write_place(out, line->name);
        write_main_type(out, line);
        if (mixed && snapshot->facts.count == COUNT_SAMPLES)
            fprintf(out, "  +/-%s", amounts_spell(measure_margin(line->figures[measured.index]), measure->unit).text);
        else if (mixed && line->figures[measured.index].variance > 0)
            fputs("  estimated", out);
        fputc('\n', out);
        if (works)
            write_work(out, line_work_at(works, line->name), PLACE_COLUMN + (calls ? PER_CALL_WIDTH : 0));
    }
    ranking_free(ranking);
}

void summary_lines_write(FILE *out, const struct summary *summary) {
    struct snapshot *regrouped = regroup_by_library(summary->snapshot, &summary->findings->works);
    const struct snapshot *snapshot = regrouped ? regrouped : summary->snapshot;
    const struct export_request *request = summary->request;
    changes_write_heading(out, request->heading);
    uint64_t calls = request->operations ? request->operations : calls_of_sole_operation(snapshot);
    struct measured chosen = measured_same(snapshot, request->measured);
    bool by_bytes = chosen.table == &measured_allocation && chosen.index == MEASURED_BYTES;
    struct line_works works = by_bytes ? (struct line_works){0} : line_work_of(summary->snapshot, request->measured);
    write_table(out, snapshot, chosen, calls, MAIN_LINES, by_bytes ? &summary->findings->works : &works);
    line_work_free(&works);
    for (const struct measure_table *table = measured_next_table(snapshot, NULL); table;
         table = measured_next_table(snapshot, table)) {
        if (table == chosen.table || !table->measure_count || strcmp(table->name, OPERATIONS_TABLE) == 0 ||
            strcmp(table->name, SURVIVAL_OWNERS_TABLE) == 0 || summary_waiting_covers(table))
            continue;
        // The findings say what matters of these two.
        if (strcmp(table->name, OFFHEAP_VERDICTS) == 0 ||
            strcmp(table->name, offheap_measures[OFFHEAP_OWNED][0].name) == 0)
            continue;
        if (strcmp(table->name, CPU_TABLE) == 0 && !snapshot->facts.no_allocations)
            costs_text_write_brief(out, snapshot, SIDE_LINES);
        else
            write_table(out, snapshot, measured_main(table), calls, SIDE_LINES, NULL);
    }
    snapshot_free(regrouped);
}
