// Samples the stacks of allocations that reach the heap, with JVMTI's SampledObjectAlloc (JDK 11 and later).
#ifndef JTALLY_AGENT_COLLECTORS_STACKS_SAMPLER_H
#define JTALLY_AGENT_COLLECTORS_STACKS_SAMPLER_H

#include "runtime/model/snapshot.h"
#include "runtime/options/options.h"

#include <jni.h>

// Does nothing unless the options ask for samples. If the JVM gives none, the log and the reports say so.
void sampler_start(JNIEnv *jni, const struct options *options);

// After context_end, which waits for the samples that are being taken.
void sampler_stop(void);

// Hears what each thread that ends has really allocated.
void sampler_thread_ended(uint64_t bytes);

// Adds the stacks to a snapshot that holds its rows and the JVM's figure, and judges the rows. From any thread.
bool sampler_describe(const struct options *options, struct snapshot *into);

#endif
