// Records a command, with every JVM that it starts. Only a signal that the user sends ever ends the command early.
#include "runtime/base/units.h"
#include "tools/base/cli.h"
#include "tools/jvm/run.h"
#include "tools/record/launched_jvms.h"
#include "tools/record/recording.h"
#include "tools/record/waiting.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

// Lets the program say its last words before the summary, without letting a slow shutdown hold the summary up.
#define SHUTDOWN_PATIENCE (5 * UNITS_SECOND)
#define SIGNAL_STATUS 128

struct launch {
    pid_t child; // 0 once it has ended
    int status;
    bool has_descendants;
    bool told_of_orphan;
    struct launched_jvms jvms;
};

static void start(struct launch *launch, char **command) {
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, waiting_original_mask());
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    // What a launch script leaves in the background then stays among our children.
    prctl(PR_SET_CHILD_SUBREAPER, 1UL);
    signal(SIGCHLD, SIG_DFL);
    int error = posix_spawnp(&launch->child, command[0], NULL, &attributes, command, environ);
    if (error)
        cli_fail("cannot run %s: %s", command[0], strerror(error));
    posix_spawnattr_destroy(&attributes);
}

static bool command_has_ended(void *context) {
    struct launch *launch = context;
    int status;
    pid_t ended;
    while ((ended = waitpid(-1, &status, WNOHANG)) > 0) {
        if (ended == launch->child) {
            launch->child = 0;
            launch->status = WIFSIGNALED(status) ? SIGNAL_STATUS + WTERMSIG(status) : WEXITSTATUS(status);
        }
    }
    launch->has_descendants = ended == 0;
    return !launch->child;
}

// A launch script may end before its JVM does, or even before that has started.
static bool everything_has_ended(void *context) {
    struct launch *launch = context;
    if (!command_has_ended(launch))
        return false;
    bool goes_on = launched_jvms_any_running(&launch->jvms) || (launch->has_descendants && !launch->jvms.table);
    if (goes_on && !launch->told_of_orphan)
        cli_warn("the command has ended, but what it started is still running; Ctrl-C ends the recording");
    launch->told_of_orphan |= goes_on;
    return !goes_on;
}

static enum waiting_end await_window(struct launch *launch, const struct recording *recording) {
    if (recording->delay) {
        enum waiting_end end =
            waiting_for(&(struct waiting){"Waiting", recording->delay, everything_has_ended, launch});
        if (end != WAITING_TIME_UP) {
            cli_warn("the recording ended before the delay did, so it covers the delay instead");
            return end;
        }
        launched_jvms_begin_window(&launch->jvms);
    }
    // With no window to follow, the terminal is left to the program.
    const char *activity = recording->delay || recording->duration ? "Recording" : NULL;
    return waiting_for(&(struct waiting){activity, recording->duration, everything_has_ended, launch});
}

// False if the command is still running after `limit`, which is 0 for none.
static bool await_command(struct launch *launch, uint64_t limit, bool *interrupted) {
    for (bool pass_on = *interrupted; !command_has_ended(launch); *interrupted = pass_on = true) {
        if (pass_on && waiting_signal_to_pass_on())
            kill(launch->child, waiting_signal_to_pass_on());
        if (waiting_for(&(struct waiting){NULL, limit, command_has_ended, launch}) != WAITING_INTERRUPTED)
            break;
    }
    return !launch->child;
}

int recording_of_command(const struct recording *recording, char **command) {
    struct launch launch = {0};
    char *data = launched_jvms_open(&launch.jvms, recording->profile_path);
    char *options;
    cli_need_memory(asprintf(&options, "%s:%s", recording->options, data) >= 0);
    run_set_environment(options);
    free(options);
    free(data);
    waiting_catch_signals();
    start(&launch, command);

    bool interrupted = await_window(&launch, recording) == WAITING_INTERRUPTED;
    struct snapshot *result = launched_jvms_collect(&launch.jvms);
    if (interrupted)
        await_command(&launch, SHUTDOWN_PATIENCE, &interrupted);
    if (result)
        recording_deliver(recording, result);
    else
        cli_warn("nothing was recorded, because no JVM ran with the agent%s",
                 recording->delay ? " after the delay" : "");

    bool interrupted_later = false;
    if (!command_has_ended(&launch))
        cli_warn("the recording is over, and the command is still running; Ctrl-C ends it");
    await_command(&launch, 0, &interrupted_later);
    launched_jvms_close(&launch.jvms);
    int status = interrupted || interrupted_later ? CLI_OK : launch.status;
    return result || status ? status : CLI_BAD_INPUT;
}
