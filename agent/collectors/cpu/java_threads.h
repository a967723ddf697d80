// Introduces the JVM's Java threads to the sampler. The agent's own take no signals, so they are left out.
#ifndef JTALLY_AGENT_COLLECTORS_CPU_JAVA_THREADS_H
#define JTALLY_AGENT_COLLECTORS_CPU_JAVA_THREADS_H

#include <jni.h>
#include <stdbool.h>
#include <sys/types.h>

// These need stack_walk_prepare, and a JVM thread. Without `with_name`, a thread's name is empty.

// On the thread itself.
void java_threads_add_current(JNIEnv *jni, jobject thread, bool with_name);
void java_threads_add_running(JNIEnv *jni, bool with_names);

// The kernel's id of the first thread that the JVM started to run Java code, or 0.
pid_t java_threads_first_service(JNIEnv *jni);

// Once nothing uses the names any more.
void java_threads_forget_names(void);

#endif
