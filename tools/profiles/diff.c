// jtally diff: compares two profiles.
#include "runtime/base/units.h"
#include "tools/analysis/changes_text.h"
#include "tools/analysis/selection.h"
#include "tools/base/cli.h"
#include "tools/base/commands.h"
#include "tools/export/html/html.h"

static void write_text(FILE *out, const struct changes *changes, size_t limit) {
    changes_write_totals(out, changes);
    fputc('\n', out);
    if (changes->count)
        changes_write_table(out, changes, limit, true);
    else
        fputs("No change.\n", out);
}

int diff_main(int argc, char **argv) {
    const char *format_name = NULL;
    const char *output = NULL;
    const char *by = NULL;
    const char *limit_text = NULL;
    struct selection selection = {0};
    const struct cli_flag flags[] = {
        {"format", 0, "FORMAT", "text (the default) or html", &format_name},
        {"output", 'o', "FILE", "Write here instead of standard output", &output},
        {"by", 0, "MEASURE", "Rank by bytes (the default) or objects", &by},
        {"limit", 0, "N", "List only the N largest changes in text", &limit_text},
        SELECTION_FLAGS(selection),
        {0},
    };
    const struct cli_usage usage = {"diff OLD NEW [FLAGS]",
                                    "Lists what grew, shrank, appeared and went, by location and type, largest "
                                    "first.\nCode that only moved to other lines is no change.",
                                    flags,
                                    2,
                                    2,
                                    false};
    struct cli_operands operands = cli_parse(argc, argv, &usage);
    bool html = cli_choice("--format", format_name, (const char *const[]){"text", "html", NULL}) == 1;
    uint64_t limit = SIZE_MAX;
    if (limit_text && !units_parse_count(limit_text, &limit))
        cli_fail("--limit takes a whole number, not '%s'", limit_text);

    struct snapshot *before = selection_load_locations(&selection, operands.items[0]);
    struct snapshot *after = selection_load_locations(&selection, operands.items[1]);
    selection_report_unmatched(&selection);
    changes_warn_of_unlike(before, after);
    bool by_objects = selection_by_objects(by, before->facts.objects_only || after->facts.objects_only);
    struct changes changes = changes_between(before, after, by_objects);
    if (html)
        html_write_diff(cli_open_output(output), after, &changes);
    else
        write_text(cli_open_output(output), &changes, limit);
    cli_close_output();
    changes_free(&changes);
    snapshot_free(after);
    snapshot_free(before);
    return CLI_OK;
}
