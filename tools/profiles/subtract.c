// jtally subtract: the window between two dumps of one run.
#include "runtime/formats/profile.h"
#include "runtime/model/window.h"
#include "tools/analysis/gaps.h"
#include "tools/analysis/load.h"
#include "tools/base/cli.h"
#include "tools/base/commands.h"

int subtract_main(int argc, char **argv) {
    const char *output = NULL;
    const struct cli_flag flags[] = {
        {"output", 'o', "FILE", "Where the window goes; - is standard output", &output},
        {0},
    };
    const struct cli_usage usage = {
        .synopsis = "subtract OLD NEW -o FILE",
        .description = "Makes a profile of what happened between two JSON dumps of one run.",
        .flags = flags,
        .min_operands = 2,
        .max_operands = 2,
    };
    char **paths = cli_parse(argc, argv, &usage).items;
    if (!output)
        cli_fail("subtract needs -o FILE\nUsage: jtally %s", usage.synopsis);
    struct snapshot *earlier = load_without_warnings(paths[0]);
    struct snapshot *later = load_without_warnings(paths[1]);
    struct problem problem;
    struct snapshot *window = window_between(earlier, later, &problem);
    if (!window)
        cli_fail("cannot subtract %s from %s: %s", paths[0], paths[1], problem.text);
    gaps_warn(window, paths[1]);
    gaps_name_unknown_keys(later, paths[1], window);
    FILE *out = cli_open_output(output);
    cli_need_memory(profile_write(out, window) || ferror(out));
    cli_close_output();
    snapshot_free(window);
    snapshot_free(later);
    snapshot_free(earlier);
    return CLI_OK;
}
