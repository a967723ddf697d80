// jtally diff: compares two profiles.
#include "runtime/base/units.h"
#include "tools/analysis/amounts.h"
#include "tools/analysis/chosen_measure.h"
#include "tools/analysis/selection.h"
#include "tools/analysis/unlike.h"
#include "tools/base/cli.h"
#include "tools/base/commands.h"
#include "tools/export/balance_text.h"
#include "tools/export/changes_text.h"
#include "tools/export/html/html.h"

#include <stdlib.h>

enum diff_format {
    DIFF_TEXT,
    DIFF_HTML,
    DIFF_JSON,
    DIFF_MARKDOWN,
    DIFF_MEMORY,
};

static const char *const format_names[] = {"text", "html", "json", "markdown", "memory", NULL};

static void write_changes(FILE *out, enum diff_format format, const struct changes_request *request, size_t limit,
                          const struct selection *selection, char *const *paths) {
    struct changes changes = format == DIFF_HTML ? (struct changes){0} : changes_of(request);
    char *heading = selection_heading(selection, request->before.operations, request->after.operations);
    if (format == DIFF_HTML)
        html_write_diff(
            out, request,
            &(struct html_request){.old_file = paths[0], .file = paths[1], .selection = selection, .heading = heading});
    else if (format == DIFF_MEMORY)
        balance_text_write_diff(out, request->before.snapshot, request->after.snapshot, paths);
    else if (format == DIFF_JSON)
        changes_write_json(out, &changes, limit, request);
    else if (format == DIFF_MARKDOWN)
        changes_write_markdown(out, &changes, limit, heading);
    else
        changes_write_text(out, &changes, limit, heading);
    free(heading);
    changes_free(&changes);
}

int diff_main(int argc, char **argv) {
    const char *format_name = NULL;
    const char *output = NULL;
    const char *limit_text = NULL;
    const char *group = NULL;
    const char *minimum = NULL;
    struct selection selection = {0};
    const struct cli_flag flags[] = {
        {"format", 0, "FORMAT", "text (the default), html, json, markdown or memory", &format_name},
        {"output", 'o', "FILE", "Write here instead of standard output", &output},
        {"by", 0, "MEASURE", "Rank by bytes (the default), objects, or another measure of the profiles", &selection.by},
        {"group", 0, "GROUP", "One change for each type (the default) or each location", &group},
        {"min", 0, "AMOUNT", "Hide changes smaller than this, such as 4k", &minimum},
        {"limit", 0, "N", "List only the N largest changes, except in html", &limit_text},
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
    char **paths = cli_parse(argc, argv, &usage).items;
    enum diff_format format = (enum diff_format)cli_choice("--format", format_name, format_names);
    struct changes_request request = {0};
    request.by_location = cli_choice("--group", group, (const char *const[]){"type", "location", NULL}) == 1;
    uint64_t limit = SIZE_MAX;
    if (limit_text && !units_parse_count(limit_text, &limit))
        cli_fail("--limit takes a whole number, not '%s'", limit_text);

    struct snapshot *before = selection_load_locations(&selection, paths[0]);
    request.before =
        (struct changes_side){before, chosen_measure_in(before, selection.by, paths[0]), selection.operations};
    struct snapshot *after = selection_load_locations(&selection, paths[1]);
    request.after = (struct changes_side){after, chosen_measure_again(after, request.before.measured, paths[1]),
                                          selection.operations};
    request.estimated = selection.app != NULL;
    selection_report_unmatched(&selection);
    unlike_warn(before, after);
    enum measure_unit unit = after->facts.objects_only ? MEASURE_COUNT : chosen_measure(request.after.measured)->unit;
    if (minimum && !amounts_parse(minimum, unit, selection.per != NULL, &request.minimum))
        cli_fail("--min takes %s, not '%s'", amounts_example(unit), minimum);
    write_changes(cli_open_output(output), format, &request, limit, &selection, paths);
    cli_close_output();
    snapshot_free(after);
    snapshot_free(before);
    return CLI_OK;
}
