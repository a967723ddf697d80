#include "tools/export/changes_text.h"

#include "runtime/model/grouping.h"
#include "tools/analysis/amounts.h"

// A column of counts is the narrow one.
#define WIDE_COLUMN 16
#define NARROW_COLUMN 14

struct change_table {
    FILE *out;
    const struct changes *changes;
    bool with_kinds;
};

static void write_total(FILE *out, const struct changes *changes, size_t column) {
    const struct measure *measure = changes->columns[column];
    long double before = changes->before.values[column], after = changes->after.values[column];
    int padding = (int)strlen("Objects ") - (int)strlen(measure->title);
    spell_name(out, measure->title, "");
    fprintf(out, "%*s %s -> %s (%s", padding > 0 ? padding : 0, "", amounts_spell(before, measure->unit).text,
            amounts_spell(after, measure->unit).text,
            before == after ? "same" : amounts_spell_change(after - before, measure->unit).text);
    // Allocated bytes can have an exact total even though their rows are estimates.
    bool is_exact = strcmp(measure->pprof, measured_allocation.measures[MEASURED_BYTES].pprof) == 0 &&
                    changes->before.variance + changes->after.variance == 0;
    if (measure->sampled && column != changes->ranked)
        fputs(", estimated", out);
    else if (measure->sampled && !is_exact)
        fprintf(out, ", estimated to within %s", changes_spell_margin(changes, changes->before, changes->after).text);
    fputs(")\n", out);
}

struct spelt changes_spell_margin(const struct changes *changes, struct change_amounts before,
                                  struct change_amounts after) {
    return amounts_spell_margin(before.variance + after.variance, changes->columns[changes->ranked]->unit);
}

void changes_write_heading(FILE *out, const char *heading) {
    if (heading) {
        spell_name(out, heading, "");
        fputc('\n', out);
    }
}

static void write_cell(const struct change_table *table, size_t column, const char *text) {
    int width = table->changes->columns[column]->unit == MEASURE_COUNT ? NARROW_COLUMN : WIDE_COLUMN;
    fprintf(table->out, "%*s", (size_t)width > strlen(text) ? width - (int)strlen(text) : 0, "");
    spell_name(table->out, text, "");
    fputs(column + 1 == table->changes->column_count ? "  " : " ", table->out);
}

static void write_before_and_after(const struct change_table *table, const struct line_change *part) {
    const struct changes *changes = table->changes;
    size_t last = changes->column_count - 1;
    const struct measure *measure = changes->columns[last];
    fprintf(table->out, "  (%s -> %s%s", amounts_spell(part->before.values[last], measure->unit).text,
            amounts_spell(part->after.values[last], measure->unit).text,
            strcmp(measure->pprof, measured_allocation.measures[MEASURED_OBJECTS].pprof) == 0 ? " objects" : "");
    if (changes_within_margin(part->before, part->after, changes->ranked))
        fprintf(table->out, ", within the margin of %s%s",
                changes_spell_margin(changes, part->before, part->after).text,
                last != changes->ranked && changes->columns[changes->ranked]->unit == MEASURE_BYTES ? " bytes" : "");
    fputc(')', table->out);
}

// `whole` is the change that a nested line belongs to, or NULL.
static void write_row(const struct change_table *table, const struct line_change *part, const struct change *whole) {
    FILE *out = table->out;
    const struct changes *changes = table->changes;
    if (table->with_kinds)
        fprintf(out, "%-8s ", whole ? "" : changes_kind(part->before, part->after, changes->ranked));
    for (size_t i = 0; i < changes->column_count; i++) {
        enum measure_unit unit = changes->columns[i]->unit;
        write_cell(table, i,
                   table->with_kinds ? amounts_spell_change(part->after.values[i] - part->before.values[i], unit).text
                                     : amounts_spell(part->after.values[i], unit).text);
    }
    fputs(whole ? "  " : "", out);
    spell_name(out, part->location, "");
    fputs(grouping_suffix((struct label){.line = part->line}).text, out);
    if (*part->type && (!whole || strcmp(part->type, whole->type) != 0)) {
        fputs("  ", out);
        spell_name(out, part->type, "");
    }
    if (table->with_kinds)
        write_before_and_after(table, part);
    if (changes_is_estimated_row(changes, part))
        fputs("  (estimated)", out);
    fputc('\n', out);
}

void changes_write_table(FILE *out, const struct changes *changes, size_t limit, bool with_kinds) {
    struct change_table table = {out, changes, with_kinds};
    fprintf(out, "%*s", with_kinds ? (int)strlen("appeared ") : 0, "");
    for (size_t i = 0; i < changes->column_count; i++)
        write_cell(&table, i, changes->columns[i]->name);
    fputs(changes->count && !*changes->items->type ? "location\n" : "location and type\n", out);
    for (size_t i = 0; i < changes->count && i < limit; i++) {
        const struct change *change = &changes->items[i];
        struct line_change summary = changes_summary(change);
        write_row(&table, &summary, NULL);
        for (size_t line = 0; change->line_count > 1 && line < change->line_count; line++)
            write_row(&table, &change->lines[line], change);
    }
    if (changes->count > limit)
        fprintf(out, "... and %s more\n", spell_number(changes->count - limit).text);
}

void changes_write_ending(FILE *out, const struct changes *changes) {
    if (changes->hidden)
        fprintf(out, "%sSmaller changes that are hidden: %s.\n",
                changes->count ? "" : "No change reaches the minimum. ", spell_number(changes->hidden).text);
    else if (!changes->count)
        fputs("No change.\n", out);
}

void changes_write_text(FILE *out, const struct changes *changes, size_t limit, const char *heading) {
    changes_write_heading(out, heading);
    for (size_t i = 0; i < changes->column_count; i++)
        write_total(out, changes, i);
    fputc('\n', out);
    if (changes->count)
        changes_write_table(out, changes, limit, true);
    changes_write_ending(out, changes);
}
