// The one registry of the JVM's platform threads. Whoever keeps something for each thread listens to it, and keeps that
// in an array by the thread's number.
#ifndef JTALLY_AGENT_JVM_JAVA_THREADS_H
#define JTALLY_AGENT_JVM_JAVA_THREADS_H

#include "runtime/counting/counters.h"

#include <jni.h>
#include <sys/types.h>

enum {
    JAVA_THREADS_MOST = UINT16_MAX, // any more are left out
};

// A record is reused but never freed, so one that was found stays safe to read.
struct java_thread {
    _Atomic pid_t id; // the kernel's, or 0 while the record is free
    uint16_t number;
    bool is_ending;
    uintptr_t address; // of HotSpot's JavaThread
    jweak object;
};

// `is_new` means that the calling thread is announcing its own start.
typedef void thread_visitor(JNIEnv *jni, jobject object, const struct java_thread *thread, bool is_new);

// Either function may be NULL.
struct thread_listener {
    thread_visitor *added; // may hear of a thread twice
    // On the thread itself, and on the latest listener first. The thread may not have been added.
    void (*ending)(JNIEnv *jni, jobject object, const struct java_thread *thread);
};

// These three need a JVM thread, and only one may be in them at a time.
// Follows the threads from now on, for good. False if the JVM refuses, or memory runs out.
bool java_threads_open(JNIEnv *jni);
// Visits the threads that are running. None can end during its visit.
void java_threads_visit(JNIEnv *jni, thread_visitor *visit);
// The listener hears of those that are running too.
void java_threads_listen(JNIEnv *jni, const struct thread_listener *listener);
// A call that is under way may go on.
void java_threads_unlisten(const struct thread_listener *listener);

// Both are NULL for a thread that is not in the registry. The first is safe in a signal handler.
const struct java_thread *java_threads_find(pid_t id);
const struct java_thread *java_threads_current(void); // for a virtual thread, its carrier
// One more than the highest number so far. A record below that may be free. Both are safe anywhere.
size_t java_threads_count(void);
const struct java_thread *java_threads_at(size_t number);

// A local reference to the thread, or NULL if it has ended. Until it returns, that thread cannot end.
jobject java_threads_reference(JNIEnv *jni, const struct java_thread *thread);

// In UTF-8, cut to fit.
void java_threads_name(JNIEnv *jni, jobject thread, char name[COUNTERS_NAME_SIZE]);
int64_t java_threads_java_id(JNIEnv *jni, jobject thread);

// A global reference to the group for threads of the agent's that join the JVM, or NULL.
jobject java_threads_system_group(JNIEnv *jni);

#endif
