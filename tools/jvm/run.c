// jtally run: becomes the command, so that its exit status, signals and terminal are the command's own.
#include "tools/jvm/run.h"

#include "runtime/base/channel.h"
#include "runtime/options/first_jvm.h"
#include "runtime/options/options_parse.h"
#include "tools/base/cli.h"
#include "tools/base/commands.h"
#include "tools/base/library.h"
#include "tools/jvm/agent_options.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define JDK_8_LIMIT 1024

// The JVM splits the variable at white space outside quotes, and knows no escapes.
static void write_quoted(FILE *out, const char *word) {
    for (; *word; word++) {
        char quote = *word == '"' ? '\'' : '"';
        if (strchr(NAME_LIST_SPACES "\"'", *word))
            fprintf(out, "%c%c%c", quote, *word, quote);
        else
            fputc(*word, out);
    }
}

// Ours goes first, so that it is the one that counts if the variable names the agent already.
static void add_to_tool_options(const char *flag) {
    char *value = NULL;
    size_t size;
    FILE *out = open_memstream(&value, &size);
    cli_need_memory(out != NULL);
    write_quoted(out, flag);
    const char *existing = getenv("JAVA_TOOL_OPTIONS");
    if (existing && *existing)
        fprintf(out, " %s", existing);
    cli_need_memory(fclose(out) == 0 && setenv("JAVA_TOOL_OPTIONS", value, 1) == 0);
    if (size >= JDK_8_LIMIT)
        cli_warn("JAVA_TOOL_OPTIONS is now %zu bytes long, and JDK 8 ignores it from %d on; a config.file is shorter",
                 size, JDK_8_LIMIT);
    free(value);
}

void run_set_environment(const char *text) {
    struct options *options = agent_options_check(text);
    char *flag = library_flag(text);
    add_to_tool_options(flag);
    char *directory = cli_working_directory();
    char *token = first_jvm_token(options);
    cli_need_memory(token != NULL);
    cli_need_memory(setenv(CHANNEL_RUN_DIRECTORY, directory, 1) == 0 && setenv(CHANNEL_RUN_TOKEN, token, 1) == 0);
    unsetenv(CHANNEL_RUN_QUIETLY);
    free(token);
    free(directory);
    free(flag);
    options_free(options);
}

int run_main(int argc, char **argv) {
    static const struct cli_usage usage = {
        .synopsis = "run [OPTIONS] -- COMMAND...",
        .description = "Runs a command with every JVM that it starts profiled, and ends as the command ends.\n"
                       "The first JVM writes aprof.txt here, and each later one aprof-PID.txt.\n"
                       "`jtally options` lists the OPTIONS.",
        .min_operands = 1,
        .max_operands = CLI_ANY_NUMBER,
        .dashed_operands = true,
    };
    struct cli_operands operands = cli_parse(argc, argv, &usage);
    if (operands.before_separator < 0 || operands.before_separator == operands.count)
        cli_fail("run needs a command after --\nUsage: jtally %s", usage.synopsis);
    char *text = agent_options_join(operands.items, operands.before_separator);
    run_set_environment(text);

    char **command = operands.items + operands.before_separator;
    execvp(command[0], command);
    cli_fail("cannot run %s: %s", command[0], strerror(errno));
}
