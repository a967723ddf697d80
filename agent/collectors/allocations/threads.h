// Gives each platform thread its table of counters, and takes it back when the thread ends.
#ifndef JTALLY_AGENT_COLLECTORS_ALLOCATIONS_THREADS_H
#define JTALLY_AGENT_COLLECTORS_ALLOCATIONS_THREADS_H

#include "runtime/counting/counters.h"

#include <jni.h>

// `callers` is as for thread_state_prepare.
bool threads_prepare(JNIEnv *jni, jintArray callers);

// The table of the calling thread, which is `carrier`. NULL when memory runs out.
struct counter_table *threads_table(JNIEnv *jni, jobject carrier);

// The same, but NULL if the thread has none yet.
struct counter_table *threads_own_table(void);

// The table of any platform thread, or NULL.
struct counter_table *threads_bound_table(JNIEnv *jni, jobject thread);

// A probe that adds to a cell never looks whether its thread has a table, so each gets one as it starts. This is for
// those that had started already.
void threads_give_tables(JNIEnv *jni);
// Ends the tables that went to threads which had just taken one themselves. Returns how many.
unsigned threads_take_back_tables(JNIEnv *jni);

// On any thread.
void threads_renamed(JNIEnv *jni, jobject thread);

#endif
