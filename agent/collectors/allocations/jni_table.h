// Counts what native methods allocate through JNI, at a site that bears the native method's name.
#ifndef JTALLY_AGENT_COLLECTORS_ALLOCATIONS_JNI_TABLE_H
#define JTALLY_AGENT_COLLECTORS_ALLOCATIONS_JNI_TABLE_H

#include <jni.h>
#include <stdbool.h>

// After activation_run, at the start of each run. False if the JVM refuses. A stop takes the wrappers out, except one
// that another agent has wrapped in turn. Between runs that one only passes the call on.
bool jni_table_wrap(JNIEnv *jni);

#endif
