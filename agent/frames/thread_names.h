// The names of Java threads, in bounded memory.
#ifndef JTALLY_AGENT_FRAMES_THREAD_NAMES_H
#define JTALLY_AGENT_FRAMES_THREAD_NAMES_H

#include <jni.h>

// On a JVM thread. The name lasts until thread_names_forget.
const char *thread_names_of(JNIEnv *jni, jobject thread);
void thread_names_forget(void);

#endif
