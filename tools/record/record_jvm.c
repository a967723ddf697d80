// Records a JVM that is running already. The profile comes over the channel, so the JVM needs no folder to write in.
#include "runtime/base/channel.h"
#include "runtime/formats/profile.h"
#include "tools/base/cli.h"
#include "tools/jvm/attach.h"
#include "tools/jvm/remote.h"
#include "tools/record/recording.h"
#include "tools/session/waiting.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define LAST_PROFILE_SECONDS 60

struct followed_jvm {
    struct target target;
    int follower;          // the connection on which its last profile comes, or -1
    struct snapshot *last; // that profile, once it has come
    bool attached;         // by this command
};

static void follow(struct followed_jvm *jvm) {
    jvm->follower = remote_connect(&jvm->target);
    if (jvm->follower >= 0)
        send(jvm->follower, CHANNEL_FOLLOW "\n", strlen(CHANNEL_FOLLOW "\n"), MSG_NOSIGNAL);
}

// An agent of the first release refuses the request, and a JVM that is killed sends nothing.
static void receive_last_profile(struct followed_jvm *jvm) {
    struct reply reply;
    struct problem ignored;
    if (jvm->follower >= 0 && exchange(jvm->follower, "", 0, LAST_PROFILE_SECONDS, &reply)) {
        jvm->last = profile_parse(reply.text, strlen(reply.text), &ignored);
        free(reply.text);
    }
    jvm->follower = -1;
}

static bool has_ended(void *context) {
    struct followed_jvm *jvm = context;
    struct target now;
    struct problem ignored;
    bool alive = process_find(jvm->target.pid, &now, &ignored);
    if (poll(&(struct pollfd){.fd = jvm->follower, .events = POLLIN}, 1, 0) > 0)
        receive_last_profile(jvm);
    return jvm->last || !alive;
}

// Returns the totals from which the window counts. Attaching can take seconds, which would distort every rate.
static struct snapshot *begin(struct followed_jvm *jvm, const struct recording *recording) {
    struct problem problem;
    struct snapshot *totals = recording_dump(&jvm->target, &problem);
    jvm->attached = !totals;
    if (jvm->attached) {
        cli_warn("attaching to process %d", jvm->target.pid);
        free(attach_and_count(&jvm->target, recording->options));
    } else {
        cli_warn("process %d is profiled already, so it keeps the options that it has%s", jvm->target.pid,
                 recording->has_own_options ? ", and those given here are ignored" : "");
    }
    follow(jvm);
    return jvm->attached ? recording_dump(&jvm->target, &problem) : totals;
}

static struct snapshot *take_last_dump(struct followed_jvm *jvm, struct problem *problem) {
    struct snapshot *last = jvm->last ? jvm->last : recording_dump(&jvm->target, problem);
    if (!last && (!process_is_hotspot(jvm->target.pid) || strstr(problem->text, CHANNEL_EXITING) ||
                  poll(&(struct pollfd){.fd = jvm->follower, .events = POLLIN}, 1, 0) > 0)) {
        receive_last_profile(jvm);
        last = jvm->last;
    }
    if (jvm->follower >= 0)
        close(jvm->follower);
    return last;
}

static void stop_counting(const struct target *target) {
    struct reply reply;
    struct problem problem;
    if (remote_ask(target, CHANNEL_STOP "\n", &reply, &problem))
        free(reply.text);
    else if (process_is_hotspot(target->pid) && !strstr(problem.text, CHANNEL_EXITING))
        cli_warn("could not stop profiling: %s; `jtally stop %d` tries again", problem.text, target->pid);
}

int recording_of_jvm(const struct recording *recording, const char *pid) {
    struct followed_jvm jvm = {.target = remote_find(pid), .follower = -1};
    struct problem problem;
    waiting_catch_signals();
    struct snapshot *baseline = begin(&jvm, recording);

    struct snapshot *after_delay = NULL;
    if (recording->delay &&
        waiting_for(&(struct waiting){"Waiting", recording->delay, has_ended, &jvm}) == WAITING_TIME_UP)
        after_delay = recording_dump(&jvm.target, &problem);
    if (after_delay) {
        snapshot_free(baseline);
        baseline = after_delay;
    }
    if (recording->delay && !after_delay)
        cli_warn("the recording ended before the delay did, so it covers the delay instead");
    else
        waiting_for(&(struct waiting){"Recording", recording->duration, has_ended, &jvm});

    struct snapshot *last = take_last_dump(&jvm, &problem);
    if (jvm.attached && !jvm.last)
        stop_counting(&jvm.target);
    if (!last && !process_is_hotspot(jvm.target.pid))
        cli_fail("process %d ended without giving its profile; it may have been killed", jvm.target.pid);
    struct snapshot *window = last ? recording_window(baseline, last, &problem) : NULL;
    if (!window)
        cli_fail("nothing was recorded: %s", problem.text);
    recording_deliver(recording, window);
    return CLI_OK;
}
