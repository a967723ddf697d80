// Runs every collector (agent/collectors/collector.h) through the same steps.
#ifndef JTALLY_AGENT_COLLECTORS_COLLECTORS_H
#define JTALLY_AGENT_COLLECTORS_COLLECTORS_H

#include "runtime/model/snapshot.h"
#include "runtime/options/options.h"

#include <jni.h>

// False, with the reason, if this machine cannot do what the options ask.
bool collectors_check(const struct options *options, struct problem *problem);

// False if the JVM refuses.
bool collectors_define_probes(JNIEnv *jni, const struct options *options);

// NULL, or why the JVM cannot be profiled. Call collectors_stop and collectors_release either way.
const char *collectors_start(JNIEnv *jni, const struct options *options);
void collectors_stop(JNIEnv *jni);
void collectors_release(void);

// False when memory runs out.
bool collectors_snapshot(const struct options *options, struct snapshot *into);

// `has_probes` says whether any run so far has counted allocations.
void collectors_thread_started(JNIEnv *jni, jobject thread, bool has_probes);
void collectors_thread_ending(JNIEnv *jni, jobject thread, bool has_probes, uint64_t allocated);

#endif
