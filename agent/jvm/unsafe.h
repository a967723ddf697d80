// The JDK's Unsafe, for the fields that JNI cannot read, or warns about writing. It needs none of the probe classes.
#ifndef JTALLY_AGENT_JVM_UNSAFE_H
#define JTALLY_AGENT_JVM_UNSAFE_H

#include <jni.h>
#include <stdbool.h>

// The rest need it to have succeeded. For one thread at a time, once the JVM has initialised.
bool unsafe_open(JNIEnv *jni);

// Both leave an exception if the thread's stack is too full for the call.
jlong unsafe_get_long(JNIEnv *jni, jobject object, jlong offset);
void unsafe_put_long(JNIEnv *jni, jobject object, jlong offset, jlong value);

#endif
