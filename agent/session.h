// What the counting parts of the agent share: the JVM, and the options of the run in progress.
#ifndef JTALLY_AGENT_SESSION_H
#define JTALLY_AGENT_SESSION_H

#include "runtime/options.h"

#include <jvmti.h>

// Set once, by the first run, and never disposed of: probes can outlive any run.
struct jvm {
    JavaVM *vm;
    jvmtiEnv *jvmti;
    int release;        // 8, 11, 17 and so on
    bool thread_fields; // Thread has our fields
};

extern struct jvm jvm;

void session_begin(const struct options *options);
// Returns once no thread is using the options.
void session_end(void);

// The options, safe to use until session_leave; or NULL between runs, which needs no session_leave.
const struct options *session_enter(void);
void session_leave(void);

// Frees what a JVMTI function allocated. NULL is allowed.
void session_free(void *memory);

// True, after clearing it, if a JNI call left an exception.
bool session_threw(JNIEnv *jni);

#endif
