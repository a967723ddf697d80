#include "tools/record/recording.h"

#include "runtime/base/channel.h"
#include "runtime/formats/profile.h"
#include "runtime/model/dump_reason.h"
#include "runtime/model/window.h"
#include "tools/analysis/chosen_measure.h"
#include "tools/analysis/load.h"
#include "tools/base/cli.h"
#include "tools/export/html/html.h"
#include "tools/export/summary.h"
#include "tools/jvm/remote.h"

#include <stdlib.h>

struct snapshot *recording_dump(const struct target *target, struct problem *problem) {
    struct reply reply;
    if (!remote_ask(target, CHANNEL_PROFILE "\n", &reply, problem))
        return NULL;
    struct snapshot *snapshot = profile_parse(reply.text, reply.size, problem);
    free(reply.text);
    return snapshot;
}

struct snapshot *recording_window(struct snapshot *baseline, struct snapshot *last, struct problem *problem) {
    if (!baseline)
        return last;
    struct snapshot *window = window_between(baseline, last, problem);
    enum dump_reason reason = dump_reason_of(last->facts.reason);
    // The window was meant to reach further than a JVM that was killed let it.
    if (window && dump_reason_lacks_end(reason))
        window->facts.reason = dump_reason_name(reason);
    snapshot_free(baseline);
    snapshot_free(last);
    return window;
}

void recording_deliver(const struct recording *recording, struct snapshot *snapshot) {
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
