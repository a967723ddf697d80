#include "tools/record/recording.h"

#include "runtime/base/units.h"
#include "runtime/formats/profile.h"
#include "tools/analysis/chosen_measure.h"
#include "tools/analysis/load.h"
#include "tools/base/cli.h"
#include "tools/export/html/html.h"
#include "tools/export/summary.h"
#include "tools/session/session.h"
#include "tools/session/settling.h"

#define SHORTEST_PATIENCE (5 * UNITS_SECOND)
#define LONGEST_PATIENCE (20 * UNITS_SECOND)
#define UNSETTLED                                                                                                   \
    "The JIT was still compiling after the attach when the recording began, so CPU shares may not be those of the " \
    "warm program. A longer --delay waits for it."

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

// Leaves out the time in which the program runs without the compiled code that the attach discarded. False if the
// recording is over already.
static bool await_jit(struct session *session, const struct recording *recording, struct settling *settling) {
    uint64_t patience =
        recording->duration && recording->duration < LONGEST_PATIENCE ? recording->duration : LONGEST_PATIENCE;
    session->is_done = settling_is_over;
    session->context = settling;
    enum waiting_end end = session_wait(session, "Letting the JIT settle, at most",
                                        patience < SHORTEST_PATIENCE ? SHORTEST_PATIENCE : patience);
    session->is_done = NULL;
    if ((end == WAITING_TIME_UP || settling->is_over) && session_begin_window(session))
        return true;
    cli_warn("the recording ended before the JIT had settled, so it covers that time instead");
    return false;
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

// `settling` is NULL if there is no need to wait for the JIT.
static int record(struct session *session, const struct recording *recording, struct settling *settling) {
    if (!settling || await_jit(session, recording, settling))
        await_window(session, recording);
    struct snapshot *result = session_stop(session);
    bool has_result = result != NULL;
    if (has_result && settling && !settling->is_over)
        cli_need_memory(snapshot_add_note(result, UNSETTLED));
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
    bool attached = session_attach(&session, &target);
    if (!attached)
        cli_warn("process %d is profiled already, so it keeps the options that it has%s", target.pid,
                 recording->has_own_options ? ", and those given here are ignored" : "");
    struct settling settling = {.pid = target.pid};
    return record(&session, recording, attached && recording->awaits_jit ? &settling : NULL);
}

int recording_of_command(const struct recording *recording, char **command) {
    struct session session = {.options = recording->options, .profile_path = recording->profile_path};
    session_launch(&session, command);
    return record(&session, recording, NULL);
}
