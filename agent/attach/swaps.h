// Keeps jtally's retransformations from undoing what debuggers and other agents have done to a class.
//
// A retransformation starts from the class file that the JVM kept when an agent first changed the class. That loses a
// patch whose agent has since withdrawn, and before JDK 20 it loses every hot swap too. So from the first visit on,
// jtally notes the bytes of each change that others make, and starts from those.
#ifndef JTALLY_AGENT_ATTACH_SWAPS_H
#define JTALLY_AGENT_ATTACH_SWAPS_H

#include "classfile/format/bytes.h"
#include "runtime/model/snapshot.h"

#include <jvmti.h>

// Once, before the first retransformation, and after klass_open. False if the JVM lacks a capability.
bool swaps_open(void);

// For each class that was loaded before swaps_open.
void swaps_meet(JNIEnv *jni, jclass type);

// Both take the bytes that the load hook was offered, and return those to go on with, which may live in `arena`.
// The first is for a change that someone else asked for.
struct bytes swaps_see_change(JNIEnv *jni, jclass type, struct bytes offered, struct arena *arena);
// The second is for jtally's own. It returns no data if the class runs code that cannot be had back.
struct bytes swaps_running_version(JNIEnv *jni, jclass type, struct bytes offered, struct arena *arena);

// Whether swaps_running_version has found that this class must be left alone.
bool swaps_forbid(JNIEnv *jni, jclass type);

// Adds a note if another agent has ever undone a hot swap, between runs too. False when memory runs out.
bool swaps_describe(struct snapshot *into);

#endif
