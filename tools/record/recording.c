#include "tools/record/recording.h"

#include "runtime/formats/profile.h"
#include "tools/analysis/chosen_measure.h"
#include "tools/analysis/load.h"
#include "tools/base/cli.h"
#include "tools/export/html/html.h"
#include "tools/export/summary.h"
#include "tools/session/session.h"

// Writes the profile and the page, prints the summary, and frees the snapshot.
static void deliver(const struct recording *recording, struct snapshot *snapshot) {
    FILE *out = cli_open_output(recording->profile_path);
    cli_need_memory(profile_write(out, snapshot) || ferror(out));
    cli_close_output();
    snapshot_free(snapshot);

    // From the file, so that `jtally report` gives the very same page and summary.
    struct snapshot *stored = load_profile(recording->profile_path);
    struct measured measured = chosen_measure_in(stored, NULL, recording->profile_path);
    html_write(cli_open_output(recording->page_path), stored,
               &(struct html_request){.measure = measured, .file = recording->profile_path});
    cli_close_output();
    summary_write(cli_open_output(NULL), stored, &(struct export_request){.measured = measured},
                  recording->profile_path);
    cli_close_output();
    snapshot_free(stored);
}

static void await_window(struct session *session, const struct recording *recording) {
    if (recording->delay &&
        (session_wait(session, "Waiting", recording->delay) != WAITING_TIME_UP || !session_begin_window(session))) {
        cli_warn("the recording ended before the delay did, so it covers the delay instead");
        return;
    }
    // With no window to follow, the terminal is left to a launched program.
    bool is_quiet = session->launched && !recording->delay && !recording->duration;
    session_wait(session, is_quiet ? NULL : "Recording", recording->duration);
}

static int record(struct session *session, const struct recording *recording) {
    await_window(session, recording);
    struct snapshot *result = session_stop(session);
    bool has_result = result != NULL;
    if (has_result)
        deliver(recording, result);
    else if (session->failed)
        cli_warn("nothing was recorded");
    else
        cli_warn("nothing was recorded, because no JVM ran with the agent%s",
                 recording->delay ? " after the delay" : "");
    return session_close(session, has_result);
}

int recording_of_jvm(const struct recording *recording, const char *pid) {
    struct session session = {.options = recording->options, .profile_path = recording->profile_path};
    struct target target = remote_find(pid);
    if (!session_attach(&session, &target))
        cli_warn("process %d is profiled already, so it keeps the options that it has%s", target.pid,
                 recording->has_own_options ? ", and those given here are ignored" : "");
    return record(&session, recording);
}

int recording_of_command(const struct recording *recording, char **command) {
    struct session session = {.options = recording->options, .profile_path = recording->profile_path};
    session_launch(&session, command);
    return record(&session, recording);
}
