// Causal experiments: docs/causal.md. They go to a .coz file of their own, and add only a note to a snapshot.
//
// The sampler finds the selected line (scope_lines.h), runtime/causal/delays.h keeps the accounts, and threads settle
// them as they block (java_waits.h, io_waits.h), at the progress point (progress.h) or when made to (pauser.h).
#include "agent/base/context.h"
#include "agent/collectors/causal/causal_log.h"
#include "agent/collectors/causal/experimenter.h"
#include "agent/collectors/causal/io_waits.h"
#include "agent/collectors/causal/java_waits.h"
#include "agent/collectors/causal/pauser.h"
#include "agent/collectors/causal/progress.h"
#include "agent/collectors/causal/scope_lines.h"
#include "agent/collectors/causal/shorter_pauses.h"
#include "agent/collectors/collector.h"
#include "agent/frames/code_names.h"
#include "agent/instrument/probe_classes.h"
#include "agent/jvm/walk/stack_walk.h"

#include <errno.h>
#include <string.h>

static bool has_started;

// Ends the delays, from any thread. The program then runs at its own speed, whether or not anyone stops jtally.
static void finish(const char *reason) {
    progress_switch(false);
    cpu_sampler_unsubscribe(&scope_lines_subscriber);
    io_waits_stop();
    java_waits_stop();
    causal_log_close(reason);
}

static bool start(JNIEnv *jni, const struct options *options, struct problem *problem) {
    has_started = true;
    if (!stack_walk_prepare(jni, jvm.release, problem))
        return false;
    if (!causal_log_open(options->causal))
        return problem_set(problem, "cannot write %s: %s", options->causal, strerror(errno));
    // The walker needs to know the stubs that copy arrays.
    code_names_start();
    delayed_threads_open(jni);
    if (!scope_lines_open(options))
        return problem_set(problem, "out of memory");
    if (!java_waits_start(jni))
        return problem_set(problem, "its threads do not wait in the ways that causal experiments expect");
    if (!cpu_sampler_subscribe(jni, options, &scope_lines_subscriber, SCOPE_LINES_PERIOD_NS, problem))
        return false;
    io_waits_start();
    if (!shorter_pauses_start())
        causal_log_message("This JVM does not report its collection pauses, so they are not tried.");
    if (!pauser_start())
        causal_log_message("A debugger or another agent has the sole right to suspend threads. So a thread that never "
                           "blocks or reaches the progress point is not delayed, and gains may be overstated.");
    progress_switch(true);
    return experimenter_start(options, finish) || problem_set(problem, "there is no room for another thread");
}

static void stop(JNIEnv *jni) {
    (void)jni;
    if (!has_started)
        return;
    has_started = false;
    experimenter_stop();
    finish(COZ_ENDED_STOPPED);
    // A sample that was under way may have added to the debts since.
    delays_forgive();
    pauser_stop();
    shorter_pauses_stop();
    code_names_stop();
    delayed_threads_close();
    scope_lines_close();
}

static bool describe(const struct options *options, struct snapshot *into) {
    (void)options;
    return snapshot_add_note(into, "Causal experiments delayed this program, so its rates and times are not its own.");
}

static bool link_probes(JNIEnv *jni, const struct options *options, struct problem *problem) {
    (void)options;
    return progress_define(jni) ||
           problem_set(problem, "cannot define the classes that probes call: " PROBE_CLASSES_TAKEN);
}

const struct collector causal_collector = {
    .option = "causal",
    .needs_jit_positions = true,
    .needs_probes = PROBES_PROGRESS_POINT,
    .lasting_options = (const char *const[]){"progress", NULL},
    .output_option = "causal",
    .link = link_probes,
    .start = start,
    .stop = stop,
    .snapshot = describe,
};
