// Turns single probes of +live off and on (runtime/probe/JTallyFollows.java).
//
// A switch is a MutableCallSite that is never called. The JIT takes its target for a constant, so a disabled probe
// compiles to nothing, and a change of target deoptimizes just the code that has read it.
#ifndef JTALLY_AGENT_COLLECTORS_LIVE_PROBE_SWITCHES_H
#define JTALLY_AGENT_COLLECTORS_LIVE_PROBE_SWITCHES_H

#include <jni.h>
#include <stdbool.h>
#include <stdint.h>

// Runs Java code the first time. False if that fails.
bool probe_switches_prepare(JNIEnv *jni, jclass probes);

// For one thread at a time, whose JNIEnv is the context. False if the probe's switch belongs to another.
bool probe_switches_set(void *jni, uint32_t probe, bool disabled);

#endif
