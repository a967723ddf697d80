// Whether the probes keep each thread's running total of bytes, which only operations need.
#ifndef JTALLY_AGENT_COLLECTORS_OPERATIONS_RUNNING_TOTALS_H
#define JTALLY_AGENT_COLLECTORS_OPERATIONS_RUNNING_TOTALS_H

#include <jni.h>
#include <stdbool.h>

// The JIT builds the choice into its code, so a change also discards all the code that holds a probe. False if the JVM
// refuses, and then nothing has changed.
bool running_totals_switch(JNIEnv *jni, bool on);

#endif
