// The JVM's own figure for the bytes allocated: the sum of what ThreadMXBean gives for each thread, living or ended.
// It is read from HotSpot's threads directly, so reading it needs no JVM thread and makes no garbage.
#ifndef JTALLY_AGENT_JVM_JVM_BYTES_H
#define JTALLY_AGENT_JVM_JVM_BYTES_H

#include <jni.h>
#include <stdint.h>

// Starts from zero. Thread events must be on already, and stay on until jvm_bytes_stop.
void jvm_bytes_start(JNIEnv *jni);
void jvm_bytes_stop(void);

void jvm_bytes_thread_started(JNIEnv *jni, jobject thread);
uint64_t jvm_bytes_thread_ending(JNIEnv *jni, jobject thread); // returns what it allocated since the start

// 0 if this JVM does not say.
uint64_t jvm_bytes_total(void);

// One platform thread's part of that, by the address of its record in the JVM. 0 for one that has ended.
uint64_t jvm_bytes_of(const char *address);
// NULL if this JVM does not say. The second gives the calling thread's, or its carrier's, and makes no call to the JVM.
const char *jvm_bytes_address(JNIEnv *jni, jobject thread);
const char *jvm_bytes_own_address(JNIEnv *jni);

#endif
