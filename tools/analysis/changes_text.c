#include "tools/analysis/changes_text.h"

#include "runtime/base/spelling.h"
#include "runtime/model/grouping.h"
#include "tools/base/cli.h"

struct change_table {
    FILE *out;
    const struct changes *changes;
    bool with_kinds;
};

static struct spelt spell_difference(uint64_t before, uint64_t after) {
    struct spelt spelt;
    snprintf(spelt.text, sizeof spelt.text, "%s%.40s",
             after > before   ? "+"
             : after < before ? "-"
                              : "",
             spell_number(after > before ? after - before : before - after).text);
    return spelt;
}

static void write_total(FILE *out, const char *measure, uint64_t before, uint64_t after) {
    fprintf(out, "%-8s %s -> %s (%s)\n", measure, spell_number(before).text, spell_number(after).text,
            before == after ? "same" : spell_difference(before, after).text);
}

void changes_write_totals(FILE *out, const struct changes *changes) {
    if (!changes->objects_only)
        write_total(out, "Bytes", changes->before.bytes, changes->after.bytes);
    write_total(out, "Objects", changes->before.objects, changes->after.objects);
}

static void write_columns(const struct change_table *table, const char *kind, const char *bytes, const char *objects) {
    if (table->with_kinds)
        fprintf(table->out, "%-8s ", kind);
    if (!table->changes->objects_only)
        fprintf(table->out, "%16s ", bytes);
    fprintf(table->out, "%14s  ", objects);
}

static void write_row(const struct change_table *table, const struct change *change, struct line_change part,
                      bool nested) {
    FILE *out = table->out;
    write_columns(table, nested ? "" : changes_kind(part.before, part.after, table->changes->by_objects),
                  table->with_kinds ? spell_difference(part.before.bytes, part.after.bytes).text
                                    : spell_number(part.after.bytes).text,
                  table->with_kinds ? spell_difference(part.before.objects, part.after.objects).text
                                    : spell_number(part.after.objects).text);
    fputs(nested ? "  " : "", out);
    spell_name(out, change->location, "");
    fputs(grouping_suffix((struct label){.line = part.line}).text, out);
    if (!nested) {
        fputs("  ", out);
        spell_name(out, change->type, "");
    }
    if (table->with_kinds)
        fprintf(out, "  (%s -> %s objects)", spell_number(part.before.objects).text,
                spell_number(part.after.objects).text);
    fputc('\n', out);
}

void changes_write_table(FILE *out, const struct changes *changes, size_t limit, bool with_kinds) {
    struct change_table table = {out, changes, with_kinds};
    write_columns(&table, "", "bytes", "objects");
    fputs("location and type\n", out);
    for (size_t i = 0; i < changes->count && i < limit; i++) {
        const struct change *change = &changes->items[i];
        bool one_line = change->line_count == 1;
        write_row(&table, change,
                  (struct line_change){one_line ? change->lines[0].line : 0, change->before, change->after}, false);
        for (size_t line = 0; !one_line && line < change->line_count; line++)
            write_row(&table, change, change->lines[line], true);
    }
    if (changes->count > limit)
        fprintf(out, "... and %s more\n", spell_number(changes->count - limit).text);
}

void changes_warn_of_unlike(const struct snapshot *before, const struct snapshot *after) {
    if (before->facts.folded || after->facts.folded)
        cli_warn("a text report folds its small rows into " SNAPSHOT_FOLDED
                 ", so they can seem to come and go; data=FILE keeps them all");
    else if (before->facts.version && after->facts.version && before->facts.callers != after->facts.callers)
        cli_warn(
            "only one of the profiles has callers, so what library code allocates is charged to different locations");
}
