// The JVM's own figure for the bytes allocated: the sum of what ThreadMXBean gives for each thread, living or ended.
// It is read from HotSpot's threads directly, so reading it needs no JVM thread and makes no garbage.
#ifndef JTALLY_AGENT_JVM_JVM_BYTES_H
#define JTALLY_AGENT_JVM_JVM_BYTES_H

#include "agent/jvm/java_threads.h"

// Starts from zero. A listener that comes later can still ask for a thread that is ending.
void jvm_bytes_start(JNIEnv *jni);
void jvm_bytes_stop(void);
// Keeps the figures as they stand. After VMDeath, HotSpot frees threads without a ThreadEnd event.
void jvm_bytes_freeze(void);

// 0 if this JVM does not say.
uint64_t jvm_bytes_total(void);
// One thread's part of that. 0 for NULL, and for one that has ended.
uint64_t jvm_bytes_of(const struct java_thread *thread);

#endif
