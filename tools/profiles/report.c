// jtally report: renders a profile.
#include "runtime/formats/text.h"
#include "tools/analysis/chosen_measure.h"
#include "tools/analysis/selection.h"
#include "tools/base/cli.h"
#include "tools/base/commands.h"
#include "tools/causal/coz_input.h"
#include "tools/export/balance_text.h"
#include "tools/export/formats.h"
#include "tools/export/html/html.h"
#include "tools/export/jfr/jfr.h"
#include "tools/export/summary.h"
#include "tools/profiles/causal_report.h"

#include <stdlib.h>

enum format {
    FORMAT_TEXT,
    FORMAT_SUMMARY,
    FORMAT_HTML,
    FORMAT_COLLAPSED,
    FORMAT_PPROF,
    FORMAT_JFR,
    FORMAT_MEMORY,
};

static const char *const format_names[] = {"text", "summary", "html", "collapsed", "pprof", "jfr", "memory", NULL};

static double parse_threshold(const char *text) {
    char *end;
    double percent = strtod(text, &end);
    if (end == text || end[strspn(end, " %")] || !(percent >= 0 && percent <= 100))
        cli_fail("--threshold takes a percentage from 0 to 100, such as 0.5, not '%s'", text);
    return percent;
}

int report_main(int argc, char **argv) {
    const char *format_name = NULL;
    const char *output = NULL;
    const char *lines = NULL;
    const char *threshold = NULL;
    const char *source = NULL;
    const char *coz_path = NULL;
    struct selection selection = {0};
    const struct cli_flag flags[] = {
        {"format", 0, "FORMAT", "text (the default), summary, memory, html, collapsed, pprof or jfr", &format_name},
        {"output", 'o', "FILE", "Write here instead of standard output", &output},
        {"by", 0, "MEASURE", "Rank and weigh by bytes (the default), objects, or another measure of the profile",
         &selection.by},
        {"lines", 0, NULL, "Show line numbers in text and collapsed stacks", &lines},
        {"threshold", 0, "PERCENT", "Fold smaller rows in text: 0.01 by default, and 0 folds none", &threshold},
        {"source", 0, "DIR|JAR", "Embed source lines from here in the HTML page; separate several with colons",
         &source},
        {"causal", 0, "FILE", "Show these causal experiments with the profile, in text or HTML", &coz_path},
        SELECTION_FLAGS(selection),
        {0},
    };
    const struct cli_usage usage = {"report PROFILE [FLAGS]",
                                    "Renders a profile from data=FILE, an aprof.txt, or the .coz file of a causal run.",
                                    flags,
                                    1,
                                    1,
                                    false};
    struct cli_operands operands = cli_parse(argc, argv, &usage);
    enum format format = (enum format)cli_choice("--format", format_name, format_names);
    if (source && format != FORMAT_HTML)
        cli_fail("--source goes with --format html");
    if (selection.per && format == FORMAT_JFR)
        cli_fail("--per does not go with --format jfr, whose events add up to the totals");
    if (coz_path || coz_input_is_coz(operands.items[0])) {
        if (format != FORMAT_TEXT && format != FORMAT_SUMMARY && format != FORMAT_HTML)
            cli_fail("causal experiments can be shown as text or html, but not as %s", format_names[format]);
        struct html_request request = {.file = operands.items[0], .selection = &selection, .source = source};
        causal_report(coz_path, &selection, format == FORMAT_HTML, output, request);
        return CLI_OK;
    }
    struct text_style style = TEXT_DEFAULT_STYLE;
    if (threshold)
        style.threshold = parse_threshold(threshold);

    struct snapshot *snapshot = selection_load(&selection, operands.items[0]);
    selection_report_unmatched(&selection);
    if (!threshold && snapshot->facts.folded)
        style.threshold = 0; // folding twice would hide rows that the original shows
    style.lines = lines != NULL;
    style.size = !snapshot->facts.objects_only;
    struct measured measured = chosen_measure_in(snapshot, selection.by, operands.items[0]);
    bool allocation = measured.table == &measured_allocation;
    style.by_objects = allocation && measured.index == MEASURED_OBJECTS;
    char *heading = selection_heading(&selection, selection.operations, selection.operations);
    struct export_request request = {measured, style.lines, style.threshold, selection.operations, heading};
    FILE *out = format == FORMAT_PPROF ? cli_open_binary_output(output, "a pprof export", true)
                : format == FORMAT_JFR ? cli_open_binary_output(output, "a JFR recording", false)
                                       : cli_open_output(output);
    if (format == FORMAT_TEXT && (!allocation || selection.per))
        formats_write_measure(out, snapshot, &request);
    else if (format == FORMAT_TEXT)
        cli_need_memory(text_write_report(out, snapshot, NULL, &style) || ferror(out));
    else if (format == FORMAT_SUMMARY)
        summary_write(out, snapshot, &request, operands.items[0]);
    else if (format == FORMAT_MEMORY)
        balance_text_write(out, snapshot, operands.items[0]);
    else if (format == FORMAT_HTML)
        html_write(out, snapshot,
                   &(struct html_request){
                       .measure = measured, .file = operands.items[0], .selection = &selection, .source = source});
    else if (format == FORMAT_JFR)
        jfr_write(out, snapshot);
    else if (format == FORMAT_COLLAPSED)
        formats_write_collapsed(out, snapshot, &request);
    else
        formats_write_pprof(out, snapshot, &request);
    cli_close_output();
    free(heading);
    snapshot_free(snapshot);
    return CLI_OK;
}
