// A visit: probes put into the classes that a JVM has already loaded, and later taken out.
#ifndef JTALLY_AGENT_ATTACH_VISIT_H
#define JTALLY_AGENT_ATTACH_VISIT_H

#include "agent/attach/retransform.h"

// Refuses a JVM that writes an archive. This holds for a JVM that starts with the agent too.
bool visit_check_archives(struct problem *problem);

// Everything that can be refused before the JVM is changed.
bool visit_check(JNIEnv *jni, const struct options *options, struct problem *problem);

// `program_runs` is false while the JVM starts. Call visit_end after a failure too.
bool visit_begin(JNIEnv *jni, const struct options *options, bool program_runs, struct problem *problem);

// Does nothing unless a visit has begun.
enum retransform_outcome visit_end(JNIEnv *jni, const struct options *options);

#endif
