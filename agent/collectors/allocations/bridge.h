// JTally's native methods: the probes' slow paths, such as a thread's first count at a site.
#ifndef JTALLY_AGENT_COLLECTORS_ALLOCATIONS_BRIDGE_H
#define JTALLY_AGENT_COLLECTORS_ALLOCATIONS_BRIDGE_H

#include "agent/instrument/probe_classes.h"
#include "classfile/instrument/probes.h"

// Set once, by agent/collectors/allocations/activation.c.
struct bridge {
    jclass tally, throwable_class;
    jmethodID layout_method, count_method, count_object_method, announce_method, caller_method, set_caller_method;
    jmethodID rehearse_method;
    jfieldID stamp_field;
    jlong klass_offset, layout_offset;
    uint32_t array_shapes[ELEMENT_COUNT];
};

extern struct bridge bridge;

bool bridge_register_natives(JNIEnv *jni);

// Runs JTallyCounts.rehearse, unless it has run. That takes longer than the rest of a start under count=lines, which so
// leaves it to the first site that gets busy.
void bridge_rehearse(JNIEnv *jni);

// 0, with the exception left pending, if the stack is too short to ask.
uint32_t bridge_shape_of_class(JNIEnv *jni, jclass type);

// The number under which this type counts at a site that makes many, or 0. It may leave an exception too.
int32_t bridge_stamp(JNIEnv *jni, jclass type);

// Counts an object or array that native code made on this thread, under its current caller.
void bridge_count(JNIEnv *jni, uint32_t site, jclass type, jint length);
// The same for one in hand. A String counts with its array.
void bridge_count_object(JNIEnv *jni, uint32_t site, jobject made);
// Before native code runs a constructor for an object that it will count, lest the constructor count it as well.
void bridge_announce(JNIEnv *jni, jclass type);
// The thread's caller, which Java code that throws may leave changed.
jint bridge_caller(JNIEnv *jni);
void bridge_set_caller(JNIEnv *jni, jint caller);

#endif
