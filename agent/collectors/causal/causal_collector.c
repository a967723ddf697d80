#include "agent/collectors/causal/causal_collector.h"

#include "agent/base/context.h"
#include "agent/collectors/causal/causal_log.h"
#include "agent/collectors/causal/experimenter.h"
#include "agent/collectors/causal/io_waits.h"
#include "agent/collectors/causal/java_waits.h"
#include "agent/collectors/causal/pauser.h"
#include "agent/collectors/causal/progress.h"
#include "agent/collectors/causal/scope_lines.h"
#include "agent/collectors/causal/shorter_pauses.h"
#include "agent/collectors/cpu/java_threads.h"
#include "agent/jvm/walk/stack_walk.h"
#include "runtime/base/units.h"

#include <errno.h>
#include <string.h>

// A sample takes its whole share off the line at once. With longer periods, those jolts make threads collide at a lock
// more than they would in the faster program.
#define SAMPLING_PERIOD (250 * UNITS_MICROSECOND)

static _Atomic bool experimenting;
static bool has_started;

// What needs no JVM thread to undo. The program then runs at its own speed, whether or not anyone stops jtally.
static void finish(const char *reason) {
    experimenting = false;
    progress_switch(false);
    cpu_sampler_stop();
    io_waits_stop();
    java_waits_stop();
    causal_log_close(reason);
}

static bool begin(JNIEnv *jni, const struct options *options, struct problem *problem) {
    if (!stack_walk_prepare(jni, jvm.release, problem))
        return false;
    if (!causal_log_open(options->causal))
        return problem_set(problem, "cannot write %s: %s", options->causal, strerror(errno));
    if (!delayed_threads_open(jni) || !scope_lines_open(options))
        return problem_set(problem, "out of memory");
    if (!java_waits_start(jni))
        return problem_set(problem, "its threads do not wait in the ways that causal experiments expect");
    struct alarm_plan plan;
    if (!alarms_plan(&plan, options, SAMPLING_PERIOD, problem) ||
        !cpu_sampler_start(&plan, &scope_lines_listener, problem))
        return false;
    experimenting = true;
    java_threads_add_running(jni, false);
    io_waits_start();
    if (!shorter_pauses_start())
        causal_log_message("This JVM does not report its collection pauses, so they are not tried.");
    if (!pauser_start())
        causal_log_message("A debugger or another agent has the sole right to suspend threads. So a thread that never "
                           "blocks or reaches the progress point is not delayed, and gains may be overstated.");
    progress_switch(true);
    return experimenter_start(options, finish) || problem_set(problem, "there is no room for another thread");
}

static const char *start(JNIEnv *jni, const struct options *options) {
    static struct problem failure;
    has_started = *options->causal;
    return !has_started || begin(jni, options, &failure) ? NULL : failure.text;
}

static void stop(JNIEnv *jni) {
    if (!has_started)
        return;
    has_started = false;
    experimenter_stop();
    finish(COZ_ENDED_STOPPED);
    // A sample that was under way may have added to the debts since.
    delays_forgive();
    pauser_stop();
    shorter_pauses_stop();
    delayed_threads_close(jni);
    scope_lines_close();
}

static bool describe(const struct options *options, struct snapshot *into) {
    return !*options->causal ||
           snapshot_add_note(into, "Causal experiments delayed this program, so its rates and times are not its own.");
}

static void thread_started(JNIEnv *jni, jobject thread) {
    if (!experimenting || pauser_is_current())
        return;
    delayed_threads_add_current(jni, thread, java_waits_starter_paid());
    java_threads_add_current(jni, thread, false);
}

static void thread_ending(JNIEnv *jni, jobject thread, uint64_t allocated) {
    (void)thread;
    (void)allocated;
    if (experimenting)
        cpu_sampler_ending();
    delayed_threads_end_current(jni);
}

// Classes get their probes before any collector starts, and must find what those call.
static bool define_probes(JNIEnv *jni, const struct options *options) {
    return !*options->causal || progress_define(jni);
}

const struct collector causal_collector = {
    .needs_no_probes = true,
    .define_probes = define_probes,
    .start = start,
    .stop = stop,
    .snapshot = describe,
    .thread_started = thread_started,
    .thread_ending = thread_ending,
};
