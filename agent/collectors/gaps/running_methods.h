// Finds the methods that were running at an attach, which keep their old code until they return.
#ifndef JTALLY_AGENT_COLLECTORS_GAPS_RUNNING_METHODS_H
#define JTALLY_AGENT_COLLECTORS_GAPS_RUNNING_METHODS_H

#include "agent/jvm/java_threads.h"
#include "runtime/options/options.h"
#include "runtime/sampling/thread_gap.h"

#include <jni.h>

// Visits every platform thread. The visitor must free `old.methods`, whose names are interned in `names`.
typedef void running_methods_visitor(JNIEnv *jni, jobject object, const struct java_thread *thread,
                                     struct old_code old);
void running_methods_visit(JNIEnv *jni, const struct options *options, struct snapshot *names,
                           running_methods_visitor *visit);

// The same for a thread that starts later.
struct old_code running_methods_of_new_thread(JNIEnv *jni, jobject thread);

#endif
