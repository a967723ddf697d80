// jtally causal: measures what speeding up each line would gain.
#include "runtime/base/channel.h"
#include "runtime/options/options_parse.h"
#include "tools/base/cli.h"
#include "tools/base/commands.h"
#include "tools/causal/causal_text.h"
#include "tools/experiment/causal_watch.h"
#include "tools/jvm/agent_options.h"
#include "tools/jvm/attach.h"
#include "tools/jvm/remote.h"
#include "tools/jvm/run.h"
#include "tools/session/child.h"
#include "tools/session/waiting.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct causal_flags {
    const char *progress, *class_name, *line, *operation, *scope, *pid, *output, *duration;
};

struct causal_run {
    struct causal_watch watch;
    uint64_t duration; // 0 for no limit
    pid_t attached;    // or else 0, and there is a child
    struct child child;
};

static bool is_alive(pid_t pid) {
    struct target target;
    struct problem ignored;
    return process_find(pid, &target, &ignored);
}

static bool has_ended(void *context) {
    struct causal_run *run = context;
    bool program_ended =
        run->attached ? !is_alive(run->attached) : child_has_ended(&run->child) && !run->child.has_descendants;
    if (causal_watch_update(&run->watch) || program_ended)
        return true;
    bool gives_up = !run->duration && causal_watch_is_hopeless(&run->watch);
    if (gives_up)
        cli_warn("giving up; for a program that is slow to start its work, give a --duration");
    return gives_up;
}

static void stop_jvm(pid_t pid) {
    struct target target;
    struct reply reply;
    struct problem problem;
    if (!process_find(pid, &target, &problem) || !remote_has_agent(&target))
        return;
    if (remote_ask(&target, CHANNEL_STOP "\n", &reply, &problem))
        free(reply.text);
    else if (is_alive(pid) && !strstr(problem.text, CHANNEL_EXITING))
        cli_warn("could not stop the experiments: %s; `jtally stop %d` tries again", problem.text, pid);
}

// Returns whether this run has added any experiment.
static bool conclude(struct causal_run *run) {
    struct causal_watch *watch = &run->watch;
    if (run->attached)
        stop_jvm(run->attached);
    for (size_t i = 0; !run->attached && i < watch->jvm_count; i++)
        stop_jvm(watch->jvms[i]);
    causal_watch_update(watch);
    bool has_results = watch->results.experiments > watch->earlier_experiments;
    if (watch->is_clear)
        cli_warn("the ranking is clear");
    if (has_results) {
        causal_text_write(stdout, &watch->results, NULL);
        printf("\nThe experiments are in %s.\n", watch->path);
        fflush(stdout);
    } else {
        cli_warn("no experiment ran%s", !watch->has_started     ? ", because no JVM wrote to the output file"
                                        : watch->has_complained ? ""
                                                                : ": the run ended before the program had warmed up");
    }
    return has_results;
}

static enum waiting_end await_experiments(struct causal_run *run) {
    return waiting_for(&(struct waiting){run->duration ? "Experimenting" : NULL, run->duration, has_ended, run});
}

static int run_attached(struct causal_run *run, const char *pid, const char *options, const char *path) {
    struct target target = remote_find(pid);
    run->attached = target.pid;
    bool is_new = access(path, F_OK) != 0;
    causal_watch_open(&run->watch, path, true);
    // The JVM writes the file, and root may have made it for another user's.
    if (is_new && geteuid() == 0 && fchown(fileno(run->watch.file), target.owner.user, (gid_t)-1) != 0)
        cli_fail("cannot give %s to the JVM's user: %s", path, strerror(errno));
    waiting_catch_signals();
    free(attach_and_count(&target, options));
    causal_watch_update(&run->watch);
    if (run->watch.has_started)
        await_experiments(run);
    return conclude(run) ? CLI_OK : CLI_BAD_INPUT;
}

// The agent's log goes to the same terminal, so its messages need no repeating.
static int run_command(struct causal_run *run, char **command, const char *options, const char *path) {
    causal_watch_open(&run->watch, path, false);
    run_set_environment(options);
    waiting_catch_signals();
    child_start(&run->child, command);
    bool interrupted = await_experiments(run) == WAITING_INTERRUPTED;
    bool has_results = conclude(run);
    if (!interrupted && !child_has_ended(&run->child))
        cli_warn("the experiments are over, and the command is still running; Ctrl-C ends it");
    child_await(&run->child, 0, &interrupted);
    return !interrupted && run->child.status ? run->child.status : has_results ? CLI_OK : CLI_BAD_INPUT;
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
    int status = has_command
                     ? run_command(&run, operands.items + option_count, options, given.output)
                     : run_attached(&run, given.pid ? given.pid : operands.items[option_count], options, given.output);
    causal_watch_close(&run.watch);
    free(options);
    return status;
}
