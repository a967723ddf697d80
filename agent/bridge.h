// The C half of JTally: it starts the probes, and does for them whatever is new to a thread.
#ifndef JTALLY_AGENT_BRIDGE_H
#define JTALLY_AGENT_BRIDGE_H

#include "agent/probe_classes.h"

// From here on, probes count. Once per JVM, after it has initialised. False if the JDK is not as expected.
bool bridge_activate(JNIEnv *jni, const struct probe_classes *classes, bool timeline);

// The hot_publisher. Its context is a JNIEnv.
void bridge_publish_hot(void *jni, uint32_t index, uint64_t entry);

// Counts an object or array that native code made on this thread, under its current caller.
void bridge_count(JNIEnv *jni, uint32_t site, jclass type, jint length);
// The same for one in hand. A String counts with its array.
void bridge_count_object(JNIEnv *jni, uint32_t site, jobject made);
// Before native code runs a constructor for an object that it will count, lest an exception count itself as well.
void bridge_announce(JNIEnv *jni, jclass type);
// The thread's caller, which Java code that throws may leave changed.
jint bridge_caller(JNIEnv *jni);
void bridge_set_caller(JNIEnv *jni, jint caller);

#endif
