// Records a command, with every JVM that it starts.
#include "runtime/base/units.h"
#include "tools/base/cli.h"
#include "tools/jvm/run.h"
#include "tools/record/recording.h"
#include "tools/session/child.h"
#include "tools/session/launched_jvms.h"
#include "tools/session/waiting.h"

#include <stdlib.h>

// Lets the program say its last words before the summary, without letting a slow shutdown hold the summary up.
#define SHUTDOWN_PATIENCE (5 * UNITS_SECOND)

struct launch {
    struct child child;
    bool told_of_orphan;
    struct launched_jvms jvms;
};

// A launch script may end before its JVM does, or even before that has started.
static bool everything_has_ended(void *context) {
    struct launch *launch = context;
    if (!child_has_ended(&launch->child))
        return false;
    bool goes_on = launched_jvms_any_running(&launch->jvms) || (launch->child.has_descendants && !launch->jvms.table);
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

int recording_of_command(const struct recording *recording, char **command) {
    struct launch launch = {0};
    char *data = launched_jvms_open(&launch.jvms, recording->profile_path);
    char *options;
    cli_need_memory(asprintf(&options, "%s:%s", recording->options, data) >= 0);
    run_set_environment(options);
    free(options);
    free(data);
    waiting_catch_signals();
    child_start(&launch.child, command);

    bool interrupted = await_window(&launch, recording) == WAITING_INTERRUPTED;
    struct snapshot *result = launched_jvms_collect(&launch.jvms);
    if (interrupted)
        child_await(&launch.child, SHUTDOWN_PATIENCE, &interrupted);
    if (result)
        recording_deliver(recording, result);
    else
        cli_warn("nothing was recorded, because no JVM ran with the agent%s",
                 recording->delay ? " after the delay" : "");

    bool interrupted_later = false;
    if (!child_has_ended(&launch.child))
        cli_warn("the recording is over, and the command is still running; Ctrl-C ends it");
    child_await(&launch.child, 0, &interrupted_later);
    launched_jvms_close(&launch.jvms);
    int status = interrupted || interrupted_later ? CLI_OK : launch.child.status;
    return result || status ? status : CLI_BAD_INPUT;
}
