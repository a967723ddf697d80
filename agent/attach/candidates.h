// The loaded classes that a visit has to retransform.
#ifndef JTALLY_AGENT_ATTACH_CANDIDATES_H
#define JTALLY_AGENT_ATTACH_CANDIDATES_H

#include "agent/jvm/klass.h"
#include "runtime/options/options.h"

#include <jvmti.h>

struct candidate {
    jclass type; // a global reference
    char *name;  // dotted
    struct klass_facts facts;
    bool recorder_event; // one of JFR's own event classes, which must be left alone while JFR runs
};

struct candidates {
    struct candidate *items;
    size_t count;
    size_t loaded_bytes; // the metadata of every loaded class, candidate or not
};

// False if the JVM will not list its classes, or memory runs out. Free the list in either case.
bool candidates_list(JNIEnv *jni, const struct options *options, struct candidates *list);
void candidates_free(JNIEnv *jni, struct candidates *list);

// Calls `visit` for each loaded class that the JVM could retransform, until it returns false. Returns whether it saw
// all.
bool candidates_visit_loaded(JNIEnv *jni, bool (*visit)(JNIEnv *jni, jclass type, void *context), void *context);

#endif
