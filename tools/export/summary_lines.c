#include "tools/export/summary_lines.h"

#include "runtime/cpu/cpu_table.h"
#include "runtime/model/operations.h"
#include "tools/analysis/amounts.h"
#include "tools/analysis/chosen_measure.h"
#include "tools/analysis/ranking.h"
#include "tools/export/changes_text.h"
#include "tools/export/costs_text.h"
#include "tools/export/summary_text.h"

#include <string.h>

enum {
    MAIN_LINES = 6,
    SIDE_LINES = 3,
};

// The calls of the profile's one operation, or 0 if it has none or several.
static uint64_t calls_of_sole_operation(const struct snapshot *snapshot) {
    const struct measure_table *table = snapshot_table(snapshot, OPERATIONS_TABLE);
    int index = table ? measure_table_index(table, OPERATIONS_OUTERMOST) : -1;
    return index >= 0 && HASH_COUNT(table->rows) == 1 ? table->rows->figures[index].value : 0;
}

static void write_heading(FILE *out, const struct measure *measure, bool mixed, uint64_t total, uint64_t calls) {
    fputc('\n', out);
    spell_name(out, measure->title, "");
    fprintf(out, " by line (%s)",
            mixed              ? "counted, unless marked as estimated"
            : measure->sampled ? "estimated from samples"
                               : "exact");
    if (measure->sampled)
        fprintf(out, ", of %s in all", amounts_spell(total, measure->unit).text);
    fputs(calls ? ", with the amount per call\n" : "\n", out);
}

// A type's simple name is enough beside a line, and leaves room for that.
static void write_main_type(FILE *out, const struct ranked *line) {
    if (!line->parts || strcmp(line->parts->name.method, SNAPSHOT_UNKNOWN) == 0)
        return;
    const char *type = line->parts->name.method;
    const char *dot = strrchr(type, '.');
    fprintf(out, "  (%d%% ", (int)(100.0L * line->parts->rank / line->rank));
    spell_name(out, dot ? dot + 1 : type, "");
    fputc(')', out);
}

static void write_table(FILE *out, const struct snapshot *snapshot, struct measured measured, uint64_t calls,
                        size_t most) {
    const struct measure *measure = chosen_measure(measured);
    uint64_t total = measured_total(snapshot, measured).value;
    if (!total)
        return;
    calls = measure->kind == MEASURE_COUNTER ? calls : 0;
    bool mixed = measured_has_estimated_rows(snapshot, measured.table);
    write_heading(out, measure, mixed, total, calls);
    struct ranked *ranking = ranking_of(snapshot, measured, RANKING_BY_LOCATION);
    for (const struct ranked *line = ranking; line && line->rank && most--; line = line->hh.next) {
        fprintf(out, "%15s %5.1f%%", amounts_spell(line->rank, measure->unit).text,
                100 * (double)line->rank / (double)total);
        if (calls)
            fprintf(out, " %11s", amounts_spell((long double)line->rank / calls, measure->unit).text);
        fputs("  ", out);
        summary_text_write_place(out, line->name);
        write_main_type(out, line);
        if (mixed && line->figures[measured.table->main_measure].variance > 0)
            fputs("  estimated", out);
        fputc('\n', out);
    }
    ranking_free(ranking);
}

void summary_lines_write(FILE *out, const struct summary *summary) {
    const struct snapshot *snapshot = summary->snapshot;
    const struct export_request *request = summary->request;
    changes_write_heading(out, request->heading);
    uint64_t calls = request->operations ? request->operations : calls_of_sole_operation(snapshot);
    write_table(out, snapshot, request->measured, calls, MAIN_LINES);
    for (const struct measure_table *table = measured_next_table(snapshot, NULL); table;
         table = measured_next_table(snapshot, table)) {
        if (table == request->measured.table || !table->measure_count || strcmp(table->name, OPERATIONS_TABLE) == 0)
            continue;
        if (strcmp(table->name, CPU_TABLE) == 0 && !snapshot->facts.no_allocations)
            costs_text_write(out, snapshot, SIDE_LINES, 0, 1);
        else
            write_table(out, snapshot, measured_main(table), calls, SIDE_LINES);
    }
}
