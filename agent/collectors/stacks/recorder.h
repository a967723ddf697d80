// Records the current thread's stack as a sample.
//
// A frame is named the first time that it is seen, while it is on the stack and its class cannot be unloaded. From then
// on a cache knows it, and no method id is ever used later.
#ifndef JTALLY_AGENT_COLLECTORS_STACKS_RECORDER_H
#define JTALLY_AGENT_COLLECTORS_STACKS_RECORDER_H

#include "runtime/model/snapshot.h"
#include "runtime/options/options.h"
#include "runtime/sampling/samples.h"

#include <jni.h>

struct recorder;

// NULL when memory runs out. `room` is as for stack_store_new. The options must live as long as samples are taken.
struct recorder *recorder_new(JNIEnv *jni, const struct options *options, size_t room);
void recorder_free(struct recorder *recorder);

// On `thread`, which has just allocated an object of this type and size, in a sample drawn with this interval.
// The sample goes to the thread's account (agent/collectors/gaps/accounts.h). Only `keeps_stack` has its stack stored.
void recorder_take(struct recorder *recorder, JNIEnv *jni, jobject thread, jclass type, uint64_t size,
                   uint64_t interval, bool keeps_stack);

// The stack below the probe that is running, which lives as long as the recorder; or NULL.
const struct stored_stack *recorder_keep(struct recorder *recorder, JNIEnv *jni);

// See samples_parts and samples_copy. They make no program thread wait.
struct snapshot *recorder_parts(const struct recorder *recorder);
bool recorder_copy(const struct recorder *recorder, struct snapshot *into);

#endif
