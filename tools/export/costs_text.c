#include "tools/export/costs_text.h"

#include "runtime/cpu/cpu_table.h"
#include "runtime/model/estimates.h"
#include "runtime/model/grouping.h"
#include "runtime/model/measured.h"
#include "tools/analysis/amounts.h"
#include "tools/analysis/line_costs.h"

static void write_amount(FILE *out, uint64_t amount, enum measure_unit unit, double divisor) {
    fprintf(out, " %14s", amounts_spell((long double)amount / divisor, unit).text);
}

static void write_recompiling(FILE *out, const struct snapshot *snapshot, double divisor) {
    const struct table_fact *fact = measure_table_fact(measured_find(snapshot, CPU_TIME).table, CPU_FACT_RECOMPILING);
    if (fact && fact->value)
        fprintf(out, "The %s of compiling that jtally's attach caused are left out.\n",
                amounts_spell((long double)fact->value / divisor, MEASURE_NANOSECONDS).text);
}

static void write_heading(FILE *out, const struct line_costs *costs, double divisor, const struct snapshot *snapshot) {
    if (snapshot->facts.count == COUNT_SAMPLES)
        fputs("\nWhat each line costs. All figures are estimated.\n", out);
    else
        fprintf(out, "\nWhat each line costs. Bytes are exact%s, and the rest is estimated.\n",
                estimates_exist(snapshot) ? " unless marked" : "");
    fprintf(out, "The collector's %s are shared out by the bytes allocated%s.\n",
            amounts_spell((long double)costs->gc_ns / divisor, MEASURE_NANOSECONDS).text,
            costs->uses_survival ? " and the bytes that it copied, half by each" : "");
    fprintf(out, "Another %s belong to no line, such as the JIT compiler's time and jtally's.\n",
            amounts_spell((long double)costs->other_ns / divisor, MEASURE_NANOSECONDS).text);
    write_recompiling(out, snapshot, divisor);
}

static void write_columns(FILE *out, const struct line_costs *costs) {
    fprintf(out, " %14s %14s   share %14s", "cpu", "collector", "bytes");
    if (costs->has_survival)
        fprintf(out, " %14s %14s", "survived", "live");
    fputs("  location\n", out);
}

static double percent_of(const struct line_costs *costs, const struct line_cost *line) {
    return costs->cpu_ns ? 100 * ((double)line->cpu_ns + (double)line->gc_ns) / (double)costs->cpu_ns : 0;
}

static void write_line(FILE *out, const struct line_costs *costs, const struct line_cost *line, double divisor) {
    write_amount(out, line->cpu_ns, MEASURE_NANOSECONDS, divisor);
    write_amount(out, line->gc_ns, MEASURE_NANOSECONDS, divisor);
    fprintf(out, "%7.1f%%", percent_of(costs, line));
    write_amount(out, line->bytes, MEASURE_BYTES, divisor);
    if (costs->has_survival) {
        write_amount(out, line->survived, MEASURE_BYTES, divisor);
        write_amount(out, line->live, MEASURE_BYTES, 1);
    }
    fputs("  ", out);
    spell_name(out, line->location.method, "");
    fprintf(out, "%s", grouping_suffix((struct label){.line = line->location.line}).text);
}

static void write_lines(FILE *out, const struct snapshot *snapshot, const struct line_costs *costs, size_t most_lines,
                        double threshold, double divisor) {
    write_columns(out, costs);
    size_t shown = 0;
    for (const struct line_cost *line = costs->lines; line && shown < most_lines; line = line->hh.next, shown++) {
        if (threshold > 0 && percent_of(costs, line) <= threshold)
            break;
        write_line(out, costs, line, divisor);
        fputs(snapshot->facts.count != COUNT_SAMPLES && estimates_at(snapshot, line->location, false)
                  ? "  (bytes estimated)\n"
                  : "\n",
              out);
    }
    if (shown < HASH_COUNT(costs->lines))
        fprintf(out, "%15s  ... %s more\n", "", spell_number(HASH_COUNT(costs->lines) - shown).text);
}

void costs_text_write(FILE *out, const struct snapshot *snapshot, size_t most_lines, double threshold, double divisor) {
    struct line_costs costs = line_costs_of(snapshot);
    if (costs.lines) {
        write_heading(out, &costs, divisor, snapshot);
        write_lines(out, snapshot, &costs, most_lines, threshold, divisor);
    }
    line_costs_free(&costs);
}

void costs_text_write_brief(FILE *out, const struct snapshot *snapshot, size_t most_lines) {
    struct line_costs costs = line_costs_of(snapshot);
    if (costs.lines) {
        fprintf(out, "\nCPU time by line (estimated from samples); another %s, such as the JIT's, is on no line\n",
                amounts_spell(costs.other_ns, MEASURE_NANOSECONDS).text);
        write_lines(out, snapshot, &costs, most_lines, 0, 1);
    }
    line_costs_free(&costs);
}
