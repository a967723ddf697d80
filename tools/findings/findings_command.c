// jtally findings
#include "runtime/base/units.h"
#include "runtime/cpu/cpu_table.h"
#include "runtime/model/measured.h"
#include "tools/analysis/load.h"
#include "tools/analysis/recharge.h"
#include "tools/base/cli.h"
#include "tools/base/commands.h"
#include "tools/findings/findings.h"

int findings_main(int argc, char **argv) {
    const char *format = NULL, *window_text = NULL, *exclude_text = NULL, *output = NULL, *app = NULL, *by = NULL;
    const struct cli_flag flags[] = {
        {"format", 0, "FORMAT", "text (the default) or json", &format},
        {"by", 0, "MEASURE", "bytes (the default), or cpu for the hottest method", &by},
        {"window", 0, "TIME", "The sliding window: 30s, or a quarter of a run of under a minute", &window_text},
        {"exclude", 0, "REGEX", "Drop matching frames from the top of each stack, and blame the first left",
         &exclude_text},
        RECHARGE_FLAG(&app),
        {"output", 'o', "FILE", "Write here instead of standard output", &output},
        {0},
    };
    const struct cli_usage usage = {
        .synopsis = "findings PROFILE [FLAGS]",
        .description =
            "Names the location that dominates a profile and the usual causes of garbage, with their fixes.\n"
            "With a timeline, also says when, and names bursts and the pauses that followed them.",
        .flags = flags,
        .min_operands = 1,
        .max_operands = 1,
    };
    struct cli_operands operands = cli_parse(argc, argv, &usage);
    bool json = cli_choice("--format", format, (const char *const[]){"text", "json", NULL}) == 1;
    bool by_cpu = cli_choice("--by", by, (const char *const[]){"bytes", CPU_TIME, NULL}) == 1;
    uint64_t window = 0;
    if (window_text && (!units_parse_duration(window_text, &window) || window == 0))
        cli_fail("--window needs a time above zero, such as 30s or 500ms, not '%s'", window_text);
    struct pattern *exclude = cli_pattern("--exclude", exclude_text);

    struct snapshot *snapshot = load_profile(operands.items[0]);
    bool timeline_left_out = app && snapshot->timeline;
    if (app) {
        struct snapshot *recharged = recharge_to_app(snapshot, app, operands.items[0]);
        snapshot_free(snapshot);
        snapshot = recharged;
    }
    struct findings findings;
    by_cpu |=
        !by && snapshot->facts.no_allocations &&
        (measured_find(snapshot, CPU_TIME).table || (!snapshot->balance && !measured_find(snapshot, "offheap").table));
    if (by_cpu && !measured_find(snapshot, CPU_TIME).table)
        cli_fail("%s has no CPU samples: record with the agent's option cpu=10ms", operands.items[0]);
    (by_cpu ? findings_collect_cpu : findings_collect)(&findings, snapshot, window, exclude);
    findings.timeline_left_out = timeline_left_out;
    if (window && !findings.timeline && !by_cpu)
        cli_warn("--window has no effect: %s",
                 timeline_left_out ? "--app leaves the timeline out" : "the profile has no timeline");
    (json ? findings_write_json : findings_write_text)(cli_open_output(output), &findings);
    cli_close_output();

    findings_free(&findings);
    snapshot_free(snapshot);
    pattern_free(exclude);
    return CLI_OK;
}
