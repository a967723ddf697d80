// Changes as GitHub's and GitLab's Markdown, for a comment on a pull request.
#include "tools/export/changes_text.h"

#include "runtime/model/grouping.h"
#include "tools/analysis/amounts.h"

// Spelt as \uXXXX, these cannot start markup, a link or a mention, or end a cell.
static void write_prose(FILE *out, const char *text) {
    spell_name(out, text, "`*[]<>|&~@#");
}

// Within a code span, only a backquote and a cell's border mean anything.
static void write_code(FILE *out, const char *name, uint32_t line) {
    fputs(" `", out);
    spell_name(out, name, "`|");
    fprintf(out, "%s` |", grouping_suffix((struct label){.line = line}).text);
}

static void write_totals(FILE *out, const struct changes *changes) {
    fputs("| Total | Before | After | Change |\n|---|--:|--:|--:|\n", out);
    for (size_t i = 0; i < changes->column_count; i++) {
        const struct measure *measure = changes->columns[i];
        long double before = changes->before.values[i], after = changes->after.values[i];
        fputs("| ", out);
        write_prose(out, measure->title);
        fprintf(out, "%s | %s | %s | %s", measure->sampled ? " (estimated)" : "",
                amounts_spell(before, measure->unit).text, amounts_spell(after, measure->unit).text,
                amounts_spell_change(after - before, measure->unit).text);
        if (measure->sampled && i == changes->ranked)
            fprintf(out, " ± %s", changes_spell_margin(changes, changes->before, changes->after).text);
        fputs(" |\n", out);
    }
}

static void write_heading(FILE *out, const struct changes *changes, bool types) {
    fputs("| Change |", out);
    for (size_t i = 0; i < changes->column_count; i++) {
        fputc(' ', out);
        write_prose(out, changes->columns[i]->title);
        fputs(" |", out);
    }
    fprintf(out, " Location |%s\n|---|--:|%s---|%s\n", types ? " Type |" : "", changes->column_count > 1 ? "--:|" : "",
            types ? "---|" : "");
}

static void write_change(FILE *out, const struct changes *changes, const struct change *change, bool types) {
    struct line_change summary = changes_summary(change);
    fprintf(out, "| %s%s%s |", changes_kind(change->before, change->after, changes->ranked),
            changes_is_estimated_row(changes, &summary) ? ", estimated" : "",
            changes_within_margin(change->before, change->after, changes->ranked) ? ", within the margin" : "");
    for (size_t i = 0; i < changes->column_count; i++)
        fprintf(
            out, " %s |",
            amounts_spell_change(change->after.values[i] - change->before.values[i], changes->columns[i]->unit).text);
    write_code(out, summary.location, summary.line);
    if (types)
        write_code(out, summary.type, 0);
    fputc('\n', out);
}

void changes_write_markdown(FILE *out, const struct changes *changes, size_t limit, const char *heading) {
    if (heading) {
        write_prose(out, heading);
        fputs("\n\n", out);
    }
    write_totals(out, changes);
    fputc('\n', out);
    if (changes->count) {
        bool types = *changes->items->type != '\0';
        write_heading(out, changes, types);
        for (size_t i = 0; i < changes->count && i < limit; i++)
            write_change(out, changes, &changes->items[i], types);
        fputc('\n', out);
    }
    if (changes->count > limit)
        fprintf(out, "... and %s more.\n", spell_number(changes->count - limit).text);
    changes_write_ending(out, changes);
}
