// The commands that print what the agent is and takes: agentpath, options and export.
#include "runtime/options/options_parse.h"
#include "runtime/options/table.h"
#include "tools/base/cli.h"
#include "tools/base/commands.h"
#include "tools/base/library.h"
#include "tools/jvm/agent_options.h"

#include <stdlib.h>

int agentpath_main(int argc, char **argv) {
    static const struct cli_usage usage = {
        .synopsis = "agentpath [OPTIONS]",
        .description = "Checks the options and prints the JVM flag that loads the agent with them.",
        .max_operands = CLI_ANY_NUMBER,
        .dashed_operands = true,
    };
    struct cli_operands operands = cli_parse(argc, argv, &usage);
    char *text = agent_options_join(operands.items, operands.count);
    options_free(agent_options_check(text));
    char *flag = library_flag(text);
    fprintf(cli_open_output(NULL), "%s\n", flag);
    cli_close_output();
    free(flag);
    free(text);
    return CLI_OK;
}

int options_main(int argc, char **argv) {
    const char *markdown = NULL;
    const struct cli_flag flags[] = {{"markdown", 0, NULL, "as the table in the manual", &markdown}, {0}};
    cli_parse(argc, argv,
              &(struct cli_usage){
                  .synopsis = "options [--markdown]", .description = "Lists the agent's options.", .flags = flags});
    (markdown ? option_write_markdown : option_write_help)(cli_open_output(NULL));
    cli_close_output();
    return CLI_OK;
}

static const char default_tracking[] =
    "# jtally tracks every method of the JDK, so it needs no list of classes. These entries stand for that. They are\n"
    "# always in force, and also cover the JDK's own part of javax, com.sun and org.\n"
    "java.*\n\t*\njdk.*\n\t*\nsun.*\n\t*\n\n"
    "# Add your own below: a class in column 1, then its methods, indented, or * for all of them.\n"
    "# For whole packages, use the option library=PATTERN.\n";

int export_main(int argc, char **argv) {
    static const struct cli_usage usage = {
        .synopsis = "export [FILE]",
        .description = "Prints the default tracking as a track file, to extend and pass as track.file=FILE.",
        .max_operands = 1,
    };
    fputs(default_tracking, cli_open_output(cli_parse(argc, argv, &usage).items[0]));
    cli_close_output();
    return CLI_OK;
}
