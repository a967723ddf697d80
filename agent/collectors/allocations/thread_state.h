// Where probes find a thread's table: in a field that the agent has added to Thread, or else through a slot of
// runtime/counting/directory.h. The slot is kept in the high half of the thread's requested stack size, which the JVM
// reads only to start it. Unlike a slot looked up by the thread's id, the JIT knows that one to be the same for every
// probe of a method, and so follows a caller from its store to its load.
#ifndef JTALLY_AGENT_COLLECTORS_ALLOCATIONS_THREAD_STATE_H
#define JTALLY_AGENT_COLLECTORS_ALLOCATIONS_THREAD_STATE_H

#include "runtime/counting/counters.h"

#include <jni.h>

// The class with the `stackSize` field. From JDK 19 on, Thread's `holder` is one.
const char *thread_state_owner(void);
#define THREAD_STATE_HOLDER "java/lang/Thread$FieldHolder"

// Where that class keeps the field, as Unsafe counts.
void thread_state_locate(jlong offset);

// `callers` is JTallyDirectory's array, or NULL where Thread has the fields.
bool thread_state_prepare(JNIEnv *jni, jclass thread_class, jintArray callers);

// Both are for platform threads that have started. One that was never bound may seem to have any table.
void thread_state_bind(JNIEnv *jni, jobject thread, const struct counter_table *table);
struct counter_table *thread_state_table(JNIEnv *jni, jobject thread);

// The caller of the calling thread, which counts in this table.
uint32_t thread_state_caller(JNIEnv *jni, const struct counter_table *table);
void thread_state_set_caller(JNIEnv *jni, const struct counter_table *table, uint32_t caller);

// For a table that a thread takes over: its first allocation that needs a caller will look for one.
void thread_state_forget_caller(JNIEnv *jni, const struct counter_table *table);

// The same for every thread of an attached JVM, but one in a tracked method.
void thread_state_forget_all_callers(JNIEnv *jni);

#endif
