#include "tools/export/costs_text.h"

#include "runtime/model/estimates.h"
#include "runtime/model/grouping.h"
#include "tools/analysis/amounts.h"
#include "tools/analysis/line_costs.h"

static void write_amount(FILE *out, uint64_t amount, enum measure_unit unit, double divisor) {
    fprintf(out, " %14s", amounts_spell((long double)amount / divisor, unit).text);
}

static void write_heading(FILE *out, const struct line_costs *costs, double divisor, bool has_estimates) {
    fprintf(out, "\nWhat each line costs. Bytes are exact%s, and the rest is estimated.\n",
            has_estimates ? " unless marked" : "");
    fprintf(out, "The collector's %s are shared out by the bytes allocated%s.\n",
            amounts_spell((long double)costs->gc_ns / divisor, MEASURE_NANOSECONDS).text,
            costs->uses_survival ? " and the bytes that it copied, half by each" : "");
    fprintf(out, "Another %s belong to no line, such as the JIT compiler's time and jtally's.\n",
            amounts_spell((long double)costs->other_ns / divisor, MEASURE_NANOSECONDS).text);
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

void costs_text_write(FILE *out, const struct snapshot *snapshot, size_t most_lines, double threshold, double divisor) {
    struct line_costs costs = line_costs_of(snapshot);
    if (costs.lines)
        write_heading(out, &costs, divisor, estimates_exist(snapshot));
    size_t shown = 0;
    for (const struct line_cost *line = costs.lines; line && shown < most_lines; line = line->hh.next, shown++) {
        if (threshold > 0 && percent_of(&costs, line) <= threshold)
            break;
        write_line(out, &costs, line, divisor);
        fputs(estimates_at(snapshot, line->location) ? "  (bytes estimated)\n" : "\n", out);
    }
    if (shown < HASH_COUNT(costs.lines))
        fprintf(out, "%15s  ... %s more\n", "", spell_number(HASH_COUNT(costs.lines) - shown).text);
    line_costs_free(&costs);
}
