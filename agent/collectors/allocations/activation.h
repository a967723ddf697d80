// Fits the probe classes to the running JVM, by setting their constants, and starts them.
#ifndef JTALLY_AGENT_COLLECTORS_ALLOCATIONS_ACTIVATION_H
#define JTALLY_AGENT_COLLECTORS_ALLOCATIONS_ACTIVATION_H

#include "agent/instrument/probe_classes.h"
#include "runtime/options/options.h"

// From here on, probes count. Once per JVM, after it has initialised. False if the JDK is not as expected, or its heap
// is full.
bool activation_run(JNIEnv *jni, const struct options *options);

#endif
