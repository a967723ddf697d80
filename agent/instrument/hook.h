// Rewrites classes as the JVM loads them. Whatever goes wrong, the class stays as it was and the report says why.
#ifndef JTALLY_AGENT_INSTRUMENT_HOOK_H
#define JTALLY_AGENT_INSTRUMENT_HOOK_H

#include "runtime/model/snapshot.h"
#include "runtime/options/options.h"

#include <jvmti.h>

// Forgets the figures of an earlier run.
void hook_reset(const struct options *options);

// Learns what it must know of the classes that are loaded already. It runs Java code, before any is retransformed.
void hook_scan_loaded_classes(JNIEnv *jni, const struct options *options, bool retransforms);

void JNICALL hook_class_file_load(jvmtiEnv *jvmti, JNIEnv *jni, jclass redefined, jobject loader, const char *name,
                                  jobject domain, jint length, const unsigned char *data, jint *new_length,
                                  unsigned char **new_data);

// For hidden and anonymous classes, which the JVM does not offer. Returns `class_file` if nothing changes.
jbyteArray JNICALL hook_hidden_class(JNIEnv *jni, jclass self, jclass host, jbyteArray class_file);

// Adds the figures. False when memory runs out.
bool hook_describe(const struct options *options, struct snapshot *into);

// Those that were loaded or retransformed in this run.
uint64_t hook_classes_seen(void);

#endif
