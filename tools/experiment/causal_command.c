// jtally causal: measures what speeding up each line would gain.
#include "runtime/options/options_parse.h"
#include "tools/base/cli.h"
#include "tools/base/commands.h"
#include "tools/causal/causal_text.h"
#include "tools/experiment/causal_watch.h"
#include "tools/jvm/agent_options.h"
#include "tools/session/session.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct causal_flags {
    const char *progress, *class_name, *line, *operation, *scope, *pid, *output, *duration;
};

struct causal_run {
    struct session session;
    struct causal_watch watch;
    uint64_t duration; // 0 for no limit
};

static bool update(struct causal_run *run) {
    bool is_over = causal_watch_update(&run->watch);
    for (size_t i = 0; run->session.launched && i < run->watch.jvm_count; i++)
        session_add_jvm(&run->session, run->watch.jvms[i]);
    return is_over;
}

static bool is_done(void *context) {
    struct causal_run *run = context;
    if (update(run))
        return true;
    bool gives_up = !run->duration && causal_watch_is_hopeless(&run->watch);
    if (gives_up)
        cli_warn("giving up; for a program that is slow to start its work, give a --duration");
    return gives_up;
}

// Returns whether this run has added any experiment.
static bool print_ranking(const struct causal_watch *watch) {
    bool has_results = watch->results.experiments > watch->earlier_experiments;
    if (watch->is_clear)
        cli_warn("the ranking is clear");
    if (has_results) {
        FILE *out = cli_open_output(NULL);
        causal_text_write(out, &watch->results, NULL);
        fprintf(out, "\nThe experiments are in %s.\n", watch->path);
        cli_close_output();
    } else {
        cli_warn("no experiment ran%s", !watch->has_started ? ", because no JVM wrote to the output file"
                                        : watch->has_complained || watch->has_failed
                                            ? ""
                                            : ": the run ended before the program had warmed up");
    }
    return has_results;
}

static int experiment(struct causal_run *run) {
    update(run);
    if (run->session.launched || run->watch.has_started)
        session_wait(&run->session, run->duration ? "Experimenting" : NULL, run->duration);
    update(run);
    session_stop(&run->session);
    causal_watch_update(&run->watch);
    bool has_results = print_ranking(&run->watch);
    return session_close(&run->session, has_results && !run->watch.has_failed);
}

static int run_attached(struct causal_run *run, const char *pid, const char *path) {
    struct target target = remote_find(pid);
    bool is_new = access(path, F_OK) != 0;
    causal_watch_open(&run->watch, path);
    // The JVM writes the file, and root may have made it for another user's.
    if (is_new && geteuid() == 0 && fchown(fileno(run->watch.file), target.owner.user, (gid_t)-1) != 0)
        cli_fail("cannot give %s to the JVM's user: %s", path, strerror(errno));
    session_attach(&run->session, &target);
    return experiment(run);
}

static int run_command(struct causal_run *run, char **command, const char *path) {
    causal_watch_open(&run->watch, path);
    session_launch(&run->session, command);
    return experiment(run);
}

// To be freed. The user's own options come last, and so have the last word.
static char *options_for(const struct causal_flags *flags, char *const *words, int count) {
    if (!flags->class_name != !flags->line)
        cli_fail("-c CLASS and -l LINE go together");
    if (!!flags->progress + !!flags->class_name + !!flags->operation != 1)
        cli_fail("causal needs one way to see progress: --progress CLASS:LINE, or --operation METHOD");
    char *directory = cli_working_directory();
    bool is_absolute = *flags->output == '/';
    if (strchr(flags->output, ':') || (!is_absolute && strchr(directory, ':')))
        cli_fail("the path of the output file cannot hold a colon; choose another with -o");
    char *own = agent_options_join(words, count);
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    cli_need_memory(out);
    fprintf(out, "causal=%s%s%s", is_absolute ? "" : directory, is_absolute ? "" : "/", flags->output);
    if (flags->operation)
        fprintf(out, ":operation=%s", flags->operation);
    else if (flags->progress)
        fprintf(out, ":progress=%s", flags->progress);
    else
        fprintf(out, ":progress=%s:%s", flags->class_name, flags->line);
    if (flags->scope)
        fprintf(out, ":scope=%s", flags->scope);
    if (flags->duration)
        fprintf(out, ":causal.duration=%s", flags->duration);
    fprintf(out, "%s%s", *own ? ":" : "", own);
    cli_need_memory(fclose(out) == 0 && text);
    free(own);
    free(directory);
    options_free(agent_options_check(text));
    return text;
}

int causal_main(int argc, char **argv) {
    struct causal_flags given = {.output = "profile.coz"};
    const struct cli_flag flags[] = {
        {"progress", 0, "CLASS:LINE", "A line that runs once for each unit of work", &given.progress},
        {"operation", 0, "METHOD", "Or a method whose calls are the units of work; this gives latency too",
         &given.operation},
        {"scope", 's', "PACKAGES", "The packages or classes whose lines to try; by default, your own code",
         &given.scope},
        {"duration", 0, "TIME", "Stop after this long, if the ranking is not clear sooner", &given.duration},
        {"output", 'o', "FILE", "Add the experiments to this file; the default is profile.coz", &given.output},
        {"class", 'c', "CLASS", "With --line, the same as --progress", &given.class_name},
        {"line", 'l', "LINE", "See --class", &given.line},
        {"pid", 'p', "PID", "The same as giving the PID", &given.pid},
        {0},
    };
    const struct cli_usage usage = {
        .synopsis = "causal --progress CLASS:LINE [FLAGS] [OPTIONS] (PID | -- COMMAND...)",
        .description = "Measures, by experiment, what making each line faster would gain, and ranks the lines.",
        .flags = flags,
        .max_operands = CLI_ANY_NUMBER,
        .dashed_operands = true,
    };
    struct cli_operands operands = cli_parse(argc, argv, &usage);
    bool has_command = operands.before_separator >= 0;
    int option_count = has_command ? operands.before_separator : operands.count - !given.pid;
    if (has_command ? given.pid || option_count == operands.count : option_count < 0)
        cli_fail("causal needs either a process id, or a command after --\nUsage: jtally %s", usage.synopsis);
    struct causal_run run = {.duration = waiting_parse_time("--duration", given.duration)};
    char *options = options_for(&given, operands.items, option_count);
    run.session = (struct session){.options = options, .is_done = is_done, .context = &run};
    int status = has_command ? run_command(&run, operands.items + option_count, given.output)
                             : run_attached(&run, given.pid ? given.pid : operands.items[option_count], given.output);
    causal_watch_close(&run.watch);
    free(options);
    return status;
}
