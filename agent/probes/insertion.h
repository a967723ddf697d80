// Gets probes into the JVM's classes and out again, in whichever way suits the run.
#ifndef JTALLY_AGENT_PROBES_INSERTION_H
#define JTALLY_AGENT_PROBES_INSERTION_H

#include "runtime/model/snapshot.h"
#include "runtime/options/options.h"

#include <jni.h>

// Which classes get probes. Each scope includes those before it.
enum probe_scope {
    PROBES_NONE,
    PROBES_PROGRESS_POINT,
    PROBES_APPLICATION,
    PROBES_ALL_CLASSES,
};

// From Agent_OnLoad, the only time at which the agent can choose to rewrite classes as they load.
bool insertion_load(enum probe_scope scope, struct problem *problem);
// From the VMStart event.
void insertion_vm_started(JNIEnv *jni);

// The steps of a run, in order. insertion_open refuses what it can before any class is changed, and defines the probe
// classes. Call insertion_remove after a failure too. It returns a sentence for the user on what is left.
void insertion_begin(const struct options *options, enum probe_scope scope);
bool insertion_open(JNIEnv *jni, struct problem *problem);
bool insertion_insert(JNIEnv *jni, struct problem *problem);
const char *insertion_remove(JNIEnv *jni);

// False when memory runs out.
bool insertion_describe(struct snapshot *into);

#endif
