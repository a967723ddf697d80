#include "tools/session/session_jvm.h"

#include "runtime/base/clock.h"
#include "runtime/base/units.h"
#include "runtime/model/dump_reason.h"
#include "runtime/model/window.h"
#include "runtime/options/name_list.h"
#include "tools/base/cli.h"
#include "tools/findings/base/words.h"

#include <stdlib.h>

static enum dump_reason reason_of(const struct snapshot *profile) {
    return dump_reason_of(profile->facts.reason);
}

// Takes over both, of which either may be NULL.
static struct snapshot *later_of(struct snapshot *one, struct snapshot *other) {
    bool first = one && (!other || one->facts.duration_ms >= other->facts.duration_ms);
    snapshot_free(first ? other : one);
    return first ? one : other;
}

// The latest profile of a JVM that gives none now. One from start-up, or from before the window, is no result.
static struct snapshot *salvage(const struct session_jvm *jvm, const struct launched_jvms *files) {
    struct snapshot *latest = lease_salvage(&jvm->lease);
    if (jvm->launched && !(latest && dump_reason_is_last(reason_of(latest))))
        latest = later_of(launched_jvms_load(files, jvm->lease.target.pid), latest);
    if (!latest || (reason_of(latest) != DUMP_AT_START &&
                    (!jvm->baseline || latest->facts.duration_ms >= jvm->baseline->facts.duration_ms)))
        return latest;
    snapshot_free(latest);
    return NULL;
}

static const char *cause_of_stop(const struct session_jvm *jvm) {
    return jvm->lease.lapsed ? "this command was suspended for so long that profiling ended"
                             : "another command stopped the profiling";
}

static void report_cut_short(const struct session_jvm *jvm, struct snapshot *window, enum dump_reason reason) {
    char note[256];
    if (reason != DUMP_AT_STOP && !jvm->expects_more)
        return;
    snprintf(note, sizeof note, "The recording of process %d was cut short after %s, because %s.",
             jvm->lease.target.pid, words_duration(window->facts.duration_ms * UNITS_MILLISECOND).text,
             reason == DUMP_AT_STOP ? cause_of_stop(jvm) : "the JVM ended");
    cli_warn("%s", note);
    cli_need_memory(snapshot_add_note(window, note));
}

// `latest` may be NULL. `silence` says why the JVM gave no profile when it was asked.
static void report_missing_end(struct session_jvm *jvm, const struct snapshot *latest, const struct problem *silence) {
    const struct lease *lease = &jvm->lease;
    bool has_ended = !process_is_hotspot(lease->target.pid) || (lease->is_over && !lease->last.size && !lease->lapsed);
    // It answered until it died. Build tools kill JVMs as a matter of course, and the command's status says if it
    // matters.
    bool was_killed = has_ended && lease->checkpoint.text;
    jvm->failed = !(jvm->launched && was_killed);
    if (has_ended)
        cli_warn("process %d ended without giving its profile: it was killed, perhaps for lack of memory%s",
                 lease->target.pid, jvm->launched && !was_killed ? ", or could not write it, as on a full disk" : "");
    else if (lease->is_over)
        cli_warn("the recording was cut short, because %s", cause_of_stop(jvm));
    else
        cli_warn("%s", silence->text);
    uint64_t now_ms = clock_ns(CLOCK_REALTIME) / UNITS_MILLISECOND;
    if (latest)
        cli_warn("its result ends at its last checkpoint, %s ago",
                 words_duration(snapshot_less(now_ms, latest->facts.dump_ms) * UNITS_MILLISECOND).text);
    else
        cli_warn("there is no checkpoint of it, so process %d is left out", lease->target.pid);
}

struct snapshot *session_jvm_take_window(struct session_jvm *jvm, const struct launched_jvms *files) {
    struct problem problem;
    enum channel_status status;
    struct snapshot *last = lease_profile(&jvm->lease, &status, &problem);
    bool as_planned = last != NULL;
    if (as_planned)
        last->facts.reason = dump_reason_name(DUMP_AT_STOP);
    else
        last = salvage(jvm, files);
    if (!last || dump_reason_lacks_end(reason_of(last)))
        report_missing_end(jvm, last, &problem);
    if (!last)
        return NULL;
    enum dump_reason reason = reason_of(last);
    struct snapshot *window = jvm->baseline ? window_between(jvm->baseline, last, &problem) : last;
    if (window != last)
        snapshot_free(last);
    if (!window) {
        cli_warn("leaving out process %d, whose profiles do not fit together: %s", jvm->lease.target.pid, problem.text);
        jvm->failed = true;
    } else if (dump_reason_lacks_end(reason)) {
        window->facts.reason = dump_reason_name(reason);
    } else if (!as_planned) {
        report_cut_short(jvm, window, reason);
    }
    return window;
}

// A JVM that is followed sends its last profile however it ends, unless it is killed.
void session_jvm_report_end(struct session_jvm *jvm) {
    struct lease *lease = &jvm->lease;
    lease_tend(lease);
    if (jvm->launched || !lease->is_over)
        return;
    struct snapshot *last = lease_salvage(lease);
    jvm->failed = !last && !lease->lapsed;
    if (jvm->failed)
        cli_warn("the run was cut short: process %d was killed, perhaps for lack of memory", lease->target.pid);
    else
        cli_warn("the run was cut short, because %s",
                 !last || reason_of(last) == DUMP_AT_STOP ? cause_of_stop(jvm) : "the JVM ended");
    snapshot_free(last);
}

void session_jvm_stop(struct session_jvm *jvm) {
    struct problem problem;
    struct reply reply;
    // A lease that has lost its connection has ended already.
    if (!jvm->launched && jvm->lease.connection < 0)
        return;
    if (lease_end(&jvm->lease, jvm->launched ? CHANNEL_STOP "\n" : CHANNEL_RELEASE "\n", &reply, &problem)) {
        // It says what state the JVM is left in.
        if (!jvm->launched && reply.text && *reply.text)
            cli_warn("%s", name_list_trim(reply.text));
        free(reply.text);
        return;
    }
    jvm->failed |= reply.status != 0;
    if (reply.status == CHANNEL_IDLE)
        cli_warn("%s", problem.text);
    else if (jvm->launched)
        cli_warn("could not stop profiling: %s; `jtally stop %d` tries again", problem.text, jvm->lease.target.pid);
    else
        cli_warn("%s; it will stop profiling by itself as soon as it can", problem.text);
}

void session_jvm_free(struct session_jvm *jvm) {
    lease_free(&jvm->lease);
    snapshot_free(jvm->baseline);
    free(jvm);
}
