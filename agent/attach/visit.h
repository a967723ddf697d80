// A visit: probes put into the classes that a JVM has already loaded, and later taken out. The functions that can fail
// return NULL or the reason, which lives until the next call.
#ifndef JTALLY_AGENT_ATTACH_VISIT_H
#define JTALLY_AGENT_ATTACH_VISIT_H

#include "agent/attach/retransform.h"

// Whether the JVM writes an archive. This one holds for a JVM that starts with the agent too.
const char *visit_check_archives(void);

// Everything that can be refused before the JVM is changed.
const char *visit_check(JNIEnv *jni, const struct options *options);

// `program_runs` is false while the JVM starts. Call visit_end after a failure too.
const char *visit_begin(JNIEnv *jni, const struct options *options, bool program_runs);

// Does nothing unless a visit has begun.
enum retransform_outcome visit_end(JNIEnv *jni, const struct options *options);

#endif
