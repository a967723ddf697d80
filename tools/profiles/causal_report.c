#include "tools/profiles/causal_report.h"

#include "tools/analysis/chosen_measure.h"
#include "tools/base/cli.h"
#include "tools/causal/causal_text.h"
#include "tools/causal/coz_input.h"

static void refuse_filters(struct selection given) {
    const struct cli_flag flags[] = {SELECTION_FLAGS(given), {"by", 0, NULL, NULL, &given.by}, {0}};
    for (const struct cli_flag *flag = flags; flag->name; flag++)
        if (*flag->value)
            cli_fail("--%s does not apply to the results of causal experiments", flag->name);
}

void causal_report(const char *coz_path, struct selection *selection, bool as_page, const char *output,
                   struct html_request request) {
    // In text, a line's share of the garbage collector's work must be a share of all of it.
    if (!coz_path || !as_page)
        refuse_filters(*selection);
    struct causal_results results = {0};
    coz_input_load(coz_path ? coz_path : request.file, &results);
    struct snapshot *snapshot = coz_path ? selection_load(selection, request.file) : snapshot_new();
    cli_need_memory(snapshot);
    if (coz_path) {
        selection_report_unmatched(selection);
        request.measure = chosen_measure_in(snapshot, selection->by, request.file);
    } else {
        snapshot->facts.no_allocations = true;
    }
    request.causal = &results;
    FILE *out = cli_open_output(output);
    if (as_page)
        html_write(out, snapshot, &request);
    else
        causal_text_write(out, &results, coz_path ? snapshot : NULL);
    cli_close_output();
    snapshot_free(snapshot);
    causal_results_free(&results);
}
