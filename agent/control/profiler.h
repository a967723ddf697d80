// What the agent's shell (entry points, timer, servers) asks of the part that rewrites classes and counts.
#ifndef JTALLY_AGENT_CONTROL_PROFILER_H
#define JTALLY_AGENT_CONTROL_PROFILER_H

#include "runtime/model/dump_reason.h"
#include "runtime/model/snapshot.h"
#include "runtime/options/options.h"

#include <jni.h>

// Both run on a JVM thread.
struct profiler_events {
    void (*started)(JNIEnv *jni); // counting has begun and `main` has not
    void (*exiting)(JNIEnv *jni); // the shutdown hooks have ended; the last moment for a report
};

// From Agent_OnLoad. `options` must live until profiler_stop returns.
bool profiler_load(JavaVM *vm, const struct options *options, const struct profiler_events *events,
                   struct problem *problem);

// On a JVM thread, also after profiler_stop: rewrites the loaded classes and counts from zero.
bool profiler_attach(JavaVM *vm, const struct options *options, const struct profiler_events *events,
                     struct problem *problem);

// Stops counting, and restores the original bytecode where it can. Needs a JVM thread. Returns a sentence on what is
// left.
const char *profiler_stop(JNIEnv *jni);

// The totals since counting began, or NULL when memory runs out. Any native thread may call it at any time between
// `started` and the return of `exiting` or profiler_stop. The caller frees the result.
struct snapshot *profiler_snapshot(enum dump_reason reason);

// Adds the program's methods, which a snapshot has by itself only under `data`. False when memory runs out.
bool profiler_add_methods(struct snapshot *snapshot);

// One line on how long profiler_attach took.
void profiler_describe_attach(FILE *out);

#endif
