// Picks virtual threads at random from the sets in which the JDK keeps them for its thread dumps.
//
// It only reads fields, so it runs no Java code, makes no garbage and costs the program's threads nothing. For one JVM
// thread, which keeps the local references that it opens with.
#ifndef JTALLY_AGENT_COLLECTORS_WAITING_THREAD_CONTAINERS_H
#define JTALLY_AGENT_COLLECTORS_WAITING_THREAD_CONTAINERS_H

#include <jni.h>
#include <stdbool.h>
#include <stdint.h>

// Of the boot loader. Both give NULL if there is none.
jclass thread_containers_class(JNIEnv *jni, const char *name);
jfieldID thread_containers_field(JNIEnv *jni, const char *class_name, const char *name, const char *descriptor);

// Once the program has made a virtual thread. False if this JDK keeps them in some other way.
bool thread_containers_open(JNIEnv *jni);

// The thread was picked from among `stands_for`. It may be a platform thread.
typedef void picked_thread_visitor(JNIEnv *jni, jobject thread, uint64_t stands_for);

// Visits a handful, however many there are.
void thread_containers_sample(JNIEnv *jni, picked_thread_visitor *visit, uint64_t seed);

#endif
