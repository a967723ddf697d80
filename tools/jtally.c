// Finds the command and runs it.
#include "runtime/base/nearest.h"
#include "tools/base/cli.h"
#include "tools/base/commands.h"

#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static const struct command {
    const char *name;
    int (*main)(int argc, char **argv);
    const char *summary;
} commands[] = {
    // Profiling a JVM
    {"record", record_main, "Profile a running JVM or a command, and say what to change: start here"},
    {"run", run_main, "Profile a command, launch scripts and build tools included"},
    {"list", list_main, "List the JVMs that you may profile"},
    {"attach", attach_main, "Start profiling a running JVM"},
    {"stop", stop_main, "Write the last report and stop profiling a JVM"},
    {"dump", dump_main, "Print the totals so far, from a process id or a port"},
    {"top", top_main, "Watch a profiled JVM's allocation rates, live"},
    {"holders", holders_main, "Say what keeps a location's objects alive, in a JVM profiled with +live"},
    {"causal", causal_main, "Measure, by experiment, what making each line faster would gain"},
    {"agentpath", agentpath_main, "Print the JVM flag that loads the agent"},
    {"options", options_main, "List the agent's options"},
    {"export", export_main, "Print a track file to start from, which says what counts as library code"},

    // Reading profiles
    {"report", report_main, "Render a profile as text, a summary, HTML, collapsed stacks, pprof or JFR"},
    {"diff", diff_main, "List what grew, shrank, appeared and went between two profiles"},
    {"merge", merge_main, "Add up the profiles of many processes"},
    {"subtract", subtract_main, "Make a profile of the window between two dumps of one run"},
    {"check", check_main, "Enforce an allocation budget"},
    {"findings", findings_main, "Say what dominates a profile, when, and what to change"},

    // Checking jtally itself
    {"verify", verify_main, "Check that rewriting breaks no class of these jars"},
    {"rewrite", rewrite_main, "Write rewritten classes, for reading with javap"},
    {"selftest", selftest_main, "Check this JVM against known counts"},

    {NULL, NULL, NULL},
};

static void print_usage(FILE *out) {
    fputs("jtally counts every allocation of a JVM program and names the line that caused it.\n\n"
          "Usage: jtally COMMAND [ARGUMENTS]\n\n",
          out);
    for (const struct command *command = commands; command->name; command++)
        fprintf(out, "  %-10s %s\n", command->name, command->summary);
    fputs("\n`jtally COMMAND --help` describes one command, and `jtally --version` prints the version.\n"
          "Exit status: 0 success, 1 a check failed, 2 bad usage or input.\n",
          out);
}

static const struct command *find_command(const char *name) {
    struct nearest nearest = {.word = name};
    for (const struct command *command = commands; command->name; command++) {
        if (strcasecmp(name, command->name) == 0)
            return command;
        nearest_offer(&nearest, command->name);
    }
    nearest_offer(&nearest, "help");
    if (!nearest.best)
        cli_fail("unknown command '%s'. `jtally --help` lists them all.", name);
    cli_fail("unknown command '%s'; the nearest is '%s'. `jtally --help` lists them all.", name, nearest.best);
}

// To take it for no match would let a budget pass that has been broken.
static void refuse_costly_pattern(const char *text) {
    cli_fail("a pattern takes too many steps to match against '%s'; simplify its repetitions", text);
}

// A file or socket that got the number of a closed stream would get its output too. Using these fails just the same,
// and a program that we start finds them closed.
static void reserve_closed_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        if (fcntl(stream, F_GETFD) < 0)
            (void)!open("/dev/null", (stream == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC);
    }
}

static int run_command(int argc, char **argv) {
    if (argc < 2) {
        print_usage(stderr);
        return CLI_BAD_INPUT;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("jtally " JTALLY_VERSION);
        return CLI_OK;
    }
    if (strcmp(argv[1], "--help") != 0 && strcmp(argv[1], "-h") != 0 && strcmp(argv[1], "help") != 0)
        return find_command(argv[1])->main(argc - 1, argv + 1);
    if (argc > 2)
        return find_command(argv[2])->main(2, (char *[]){argv[2], "--help", NULL});
    print_usage(stdout);
    return CLI_OK;
}

int main(int argc, char **argv) {
    reserve_closed_streams();
    pattern_on_giving_up(refuse_costly_pattern);
    cli_exit(run_command(argc, argv));
}
