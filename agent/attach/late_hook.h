// The load hook of a JVM whose classes are retransformed. Once open, it stays on, to follow what other agents change.
#ifndef JTALLY_AGENT_ATTACH_LATE_HOOK_H
#define JTALLY_AGENT_ATTACH_LATE_HOOK_H

#include <jvmti.h>
#include <stdbool.h>

// After klass_open. False if the JVM cannot retransform classes.
bool late_hook_open(JNIEnv *jni);

// Whether the classes that pass the hook get probes. Without, a retransformation takes them out.
void late_hook_set_probing(bool on);

// All or none. A class that swaps_forbid then names makes it fail.
jvmtiError late_hook_retransform(JNIEnv *jni, const jclass *classes, jint count);

#endif
