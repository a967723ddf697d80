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

// Offsets in HotSpot's JavaThread. One that this JVM does not publish is negative.
struct jvm_bytes_layout {
    int64_t retired, buffer_start, buffer_top;
};
struct jvm_bytes_layout jvm_bytes_layout(void);

// All that a thread has allocated in its life. The first is for a thread that cannot end meanwhile, after
// jvm_bytes_layout. The second gives 0 unless that thread is still running under that number.
uint64_t jvm_bytes_read(uintptr_t thread_address);
uint64_t jvm_bytes_meter(uint16_t thread_number, uintptr_t thread_address);

// On JDK 8, C1's code may refill a buffer by itself. Where it finds eden full, the JVM adds the old buffer twice.
bool jvm_bytes_are_overstated(void);
// Works only before the JVM has started its compilers.
void jvm_bytes_prevent_overstating(void);

// 0 if this JVM does not say.
uint64_t jvm_bytes_total(void);
// One thread's part of that. 0 for NULL, and for one that has ended.
uint64_t jvm_bytes_of(const struct java_thread *thread);

#endif
