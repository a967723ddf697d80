// Any measure as plain tables. aprof's layout stays for whole-run allocation, in runtime/formats/text.c.
#include "tools/export/formats.h"

#include "runtime/base/units.h"
#include "runtime/cpu/cpu_table.h"
#include "runtime/model/estimates.h"
#include "runtime/model/grouping.h"
#include "runtime/model/waiting_table.h"
#include "tools/analysis/amounts.h"
#include "tools/analysis/chosen_measure.h"
#include "tools/analysis/ranking.h"
#include "tools/export/changes_text.h"
#include "tools/export/costs_text.h"
#include "tools/export/waiting_text.h"

#define COLUMN_WIDTH 15

// A table with more measures than this shows only the chosen one.
#define MOST_COLUMNS 4

// The views that follow the table of costs have the rest.
#define MOST_COSTED_LINES 50

static const struct percentile_column {
    const char *heading;
    double percent;
} percentiles[] = {{"median", 50}, {"99%", 99}, {"maximum", 100}};

struct measure_report {
    FILE *out;
    const struct snapshot *snapshot;
    const struct export_request *request;
    const struct measure_table *table;
    const struct measure *measure;
    uint64_t total;
    double divisor;
};

static void write_cell(FILE *out, const char *text) {
    size_t length = strlen(text);
    fprintf(out, "%*s", length < COLUMN_WIDTH ? COLUMN_WIDTH - (int)length : 1, "");
    spell_name(out, text, "");
}

static struct spelt spell_amount(const struct measure_report *report, uint64_t value, enum measure_unit unit) {
    return amounts_spell((long double)value / report->divisor, unit);
}

static struct spelt spell_margin(const struct measure_report *report, struct figure figure) {
    return amounts_spell_margin(figure.variance / (report->divisor * report->divisor), report->measure->unit);
}

static void write_share(const struct measure_report *report, uint64_t value) {
    fprintf(report->out, "%7.1f%%", report->total ? 100.0 * (double)value / (double)report->total : 0);
}

static bool shows_beside(const struct measure_report *report, size_t index) {
    return index != report->request->measured.index && report->table->measure_count <= MOST_COLUMNS &&
           !report->snapshot->facts.objects_only;
}

static bool has_cycles_and_instructions(const struct measure_table *table) {
    return measure_table_index(table, "cycles") >= 0 && measure_table_index(table, "instructions") >= 0;
}

static struct spelt spell_ratio(uint64_t instructions, uint64_t cycles) {
    struct spelt ratio = {"-"};
    if (cycles)
        (void)snprintf(ratio.text, sizeof ratio.text, "%.2f", (double)instructions / (double)cycles);
    return ratio;
}

static struct spelt spell_instructions_per_cycle(const struct measure_table *table, const struct figure *figures) {
    return spell_ratio(figures[measure_table_index(table, "instructions")].value,
                       figures[measure_table_index(table, "cycles")].value);
}

static bool is_by_frame(enum ranking_view view) {
    return view == RANKING_BY_METHOD || view == RANKING_BY_LINE;
}

static void write_heading(const struct measure_report *report, enum ranking_view view, const char *title) {
    FILE *out = report->out;
    const struct measure_table *table = report->table;
    fprintf(out, "\nBy %s", title);
    if (is_by_frame(view)) {
        fputs(": self is its own part, and total includes what it calls", out);
    } else if (table->distribution.name) {
        fputs(", with the distribution of: ", out);
        spell_name(out, table->distribution.title, "");
    }
    fputc('\n', out);
    write_cell(out, is_by_frame(view) ? "self" : report->measure->name);
    fputs("   share", out);
    if (report->measure->sampled)
        write_cell(out, "margin");
    if (is_by_frame(view))
        fprintf(out, "%*s   share", COLUMN_WIDTH, "total");
    for (size_t i = 0; !is_by_frame(view) && i < table->measure_count; i++) {
        if (shows_beside(report, i))
            write_cell(out, table->measures[i].name);
    }
    for (size_t i = 0; !is_by_frame(view) && table->distribution.name && i < sizeof percentiles / sizeof *percentiles;
         i++)
        write_cell(out, percentiles[i].heading);
    if (has_cycles_and_instructions(table))
        write_cell(out, "instr/cycle");
    fprintf(out, "  %s\n", title);
}

static void write_details(const struct measure_report *report, const struct ranked *item) {
    const struct measure_table *table = report->table;
    for (size_t i = 0; i < table->measure_count; i++) {
        if (shows_beside(report, i))
            write_cell(report->out, spell_amount(report, item->figures[i].value, table->measures[i].unit).text);
    }
    for (size_t i = 0; table->distribution.name && i < sizeof percentiles / sizeof *percentiles; i++) {
        uint64_t value = distribution_percentile(&item->distribution, percentiles[i].percent);
        write_cell(report->out, item->distribution.count ? amounts_spell(value, table->distribution.unit).text : "-");
    }
}

static void write_items(const struct measure_report *report, enum ranking_view view, const struct ranked *items,
                        const char *indent) {
    FILE *out = report->out;
    size_t folded = 0;
    for (const struct ranked *item = items; item; item = item->hh.next) {
        uint64_t size = is_by_frame(view) ? item->total : item->rank;
        if ((double)size * 100 <= report->request->threshold * (double)report->total) {
            folded += size != 0;
            continue;
        }
        write_cell(out, spell_amount(report, item->rank, report->measure->unit).text);
        write_share(report, item->rank);
        if (report->measure->sampled)
            write_cell(out, spell_margin(report, item->figures[report->request->measured.index]).text);
        if (is_by_frame(view)) {
            write_cell(out, spell_amount(report, item->total, report->measure->unit).text);
            write_share(report, item->total);
        } else {
            write_details(report, item);
        }
        if (has_cycles_and_instructions(report->table))
            write_cell(out, spell_instructions_per_cycle(report->table, item->figures).text);
        fprintf(out, "  %s", indent);
        spell_name(out, item->name.method, "");
        fprintf(out, "%s\n", grouping_suffix((struct label){.line = item->name.line}).text);
        write_items(report, view, item->parts, "  ");
    }
    if (folded)
        fprintf(out, "%*s  ... %s more below threshold\n", COLUMN_WIDTH, "", spell_number(folded).text);
}

static void write_view(const struct measure_report *report, enum ranking_view view, const char *title) {
    struct ranked *ranking = ranking_of(report->snapshot, report->request->measured, view);
    if (ranking) {
        write_heading(report, view, title);
        write_items(report, view, ranking, "");
    }
    ranking_free(ranking);
}

static void write_line(FILE *out, const char *title, const char *text) {
    spell_name(out, title, "");
    fputs(": ", out);
    spell_name(out, text, "");
    fputc('\n', out);
}

static void write_header(const struct measure_report *report, struct figure total) {
    FILE *out = report->out;
    const struct snapshot *snapshot = report->snapshot;
    const struct measure *measure = report->measure;
    spell_name(out, measure->title, "");
    fprintf(out, ": %s", spell_amount(report, total.value, measure->unit).text);
    bool has_exact_sum =
        report->table == &measured_allocation && measure->unit == MEASURE_BYTES && !estimates_in_total(snapshot).value;
    if (measure->sampled && !has_exact_sum)
        fprintf(out, ", estimated from samples, with a margin of error of %s at 95%% confidence",
                spell_margin(report, total).text);
    else
        fputs(report->table != &measured_allocation || estimates_total_is_exact(snapshot)
                  ? ", exact"
                  : ", and perhaps more in code that was not counted",
              out);
    fprintf(out, "\n%s %s\n", measure->kind == MEASURE_COUNTER ? "Recorded for" : "The level after",
            amounts_spell((long double)snapshot->facts.duration_ms * UNITS_MILLISECOND, MEASURE_NANOSECONDS).text);
    changes_write_heading(out, report->request->heading);
    for (const struct table_fact *fact = report->table->facts; fact; fact = fact->hh.next)
        write_line(out, fact->measure.title,
                   fact->text ? fact->text : amounts_spell(fact->value, fact->measure.unit).text);
    if (has_cycles_and_instructions(report->table))
        write_line(out, "Instructions per cycle",
                   spell_ratio(measured_total(snapshot, measured_find(snapshot, "instructions")).value,
                               measured_total(snapshot, measured_find(snapshot, "cycles")).value)
                       .text);
    for (const struct remark *note = snapshot->notes; note; note = note->hh.next)
        write_line(out, "Note", note->text);
    if (measured_has_uncounted(snapshot, report->table))
        write_line(out, "Classes or methods not counted in full", spell_number(HASH_COUNT(snapshot->uncounted)).text);
}

void formats_write_measure(FILE *out, const struct snapshot *snapshot, const struct export_request *request) {
    struct figure total = measured_total(snapshot, request->measured);
    struct measure_report report = {out,
                                    snapshot,
                                    request,
                                    request->measured.table,
                                    measured_declaration(snapshot, request->measured),
                                    total.value,
                                    request->operations ? (double)request->operations : 1};
    write_header(&report, total);
    if (strcmp(report.measure->name, CPU_TIME) == 0)
        costs_text_write(out, snapshot, MOST_COSTED_LINES, request->threshold, report.divisor);
    write_view(&report, RANKING_BY_LOCATION, "location");
    bool is_waiting = strcmp(report.table->name, WAITING_TABLE) == 0;
    if (is_waiting) {
        waiting_text_write_holders(out, snapshot, request->threshold, report.divisor);
        waiting_text_write_threads(out, snapshot);
    }
    const struct table_row *stacked = report.table->rows;
    while (stacked && !stacked->key.depth)
        stacked = stacked->hh.next;
    if (stacked)
        write_view(&report, request->lines ? RANKING_BY_LINE : RANKING_BY_METHOD, "method");
    write_view(&report, RANKING_BY_TYPE, is_waiting ? "cause" : "type");
    write_view(&report, RANKING_BY_THREAD, "thread");
    write_view(&report, RANKING_BY_PROCESS, "process");
}
