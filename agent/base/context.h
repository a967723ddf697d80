// What every part of the agent shares: the JVM, and the options of the run in progress.
#ifndef JTALLY_AGENT_BASE_CONTEXT_H
#define JTALLY_AGENT_BASE_CONTEXT_H

#include "runtime/options/options.h"

#include <jvmti.h>

// Set once, by the first run, and never disposed of: probes can outlive any run.
struct jvm {
    JavaVM *vm;
    jvmtiEnv *jvmti;
    int release;   // 8, 11, 17 and so on
    bool attached; // the latest run began while the program was running. Each run sets this one.
};

extern struct jvm jvm;

void context_begin(const struct options *options);
// Waits for the threads that use the options, but not for long: a debugger may have suspended one. Afterwards, free
// nothing that they use while context_is_in_use.
void context_end(void);
bool context_is_in_use(void);

// The options, safe to use until context_leave; or NULL between runs, which needs no context_leave.
const struct options *context_enter(void);
void context_leave(void);

// The calling thread's, or NULL if the JVM does not know that thread.
JNIEnv *jvm_jni(void);

// An environment with these callbacks, all still off, or NULL. `capabilities` may be NULL.
jvmtiEnv *jvm_new_environment(const jvmtiCapabilities *capabilities, const jvmtiEventCallbacks *callbacks);
bool jvm_switch_event(jvmtiEnv *jvmti, jvmtiEvent event, bool on);

// Frees what a JVMTI function allocated. NULL is allowed.
void jvm_free(void *memory);

// After a JVMTI function has returned this many local references, or -Xcheck:jni warns on standard output.
void jvm_expect_references(JNIEnv *jni, jint count);

// By name, so that no class has to be loaded. A subclass does not count.
bool jvm_is_of_class(JNIEnv *jni, jobject object, const char *class_signature);

// True if a JNI call left an exception. Clears it, unless it is the program's own, from Thread.stop.
bool jvm_threw(JNIEnv *jni);

// For an exception that was set aside while probes ran. One from Thread.stop since then takes its place.
void jvm_throw_again(JNIEnv *jni, jthrowable thrown);

#endif
