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
uint64_t jvm_bytes_thread_ending(JNIEnv *jni, jobject thread); // returns all that it allocated

// 0 if this JVM does not say.
uint64_t jvm_bytes_total(void);

#endif
