// Where a thread left Java code, as HotSpot records it for stack walks. Reading it takes a few nanoseconds, and asking
// JVMTI for the top frame takes over a hundred.
#ifndef JTALLY_AGENT_JVM_FRAME_ANCHOR_H
#define JTALLY_AGENT_JVM_FRAME_ANCHOR_H

#include <jni.h>

// On a platform thread. Without it, or where the JVM does not publish the record, every answer below is NULL.
void frame_anchor_open(JNIEnv *jni);

// The address at which compiled code has called the native code that is running. NULL if the interpreter has.
const void *frame_anchor_compiled_call(JNIEnv *jni);

#endif
