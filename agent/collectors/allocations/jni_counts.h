// Counts what native methods make through JNI, each at a site of its own.
//
// The general way asks JVMTI which method is running, and calls a probe, which together take three times as long as
// making a string. So a thread that repeats a call from a compiled native method adds to its counters directly.
#ifndef JTALLY_AGENT_COLLECTORS_ALLOCATIONS_JNI_COUNTS_H
#define JTALLY_AGENT_COLLECTORS_ALLOCATIONS_JNI_COUNTS_H

#include <jni.h>
#include <stdbool.h>
#include <stdint.h>

// At the start and at the end of each run, since sites depend on the options.
void jni_counts_start(JNIEnv *jni);
void jni_counts_stop(void);

// The site of the native method that is running, or 0. With none, the caller is a launcher or some agent, on a thread
// or in an event where running Java code is not known to be safe.
uint32_t jni_counts_site(JNIEnv *jni);

// In the rest, `from` is the address in native code that called JNI, and `made` may be NULL.
void jni_counts_array(JNIEnv *jni, const void *from, jarray made, jsize length);
// `latin1_length` saves asking the JVM, for a string known to hold only Latin-1. Otherwise it is negative.
void jni_counts_string(JNIEnv *jni, const void *from, jstring made, jsize latin1_length);
// Only the object itself, since what its constructor has made has met a probe already.
void jni_counts_constructed(JNIEnv *jni, const void *from, jobject made, jclass type);

#endif
