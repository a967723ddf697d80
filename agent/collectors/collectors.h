// Runs every collector (agent/collectors/collector.h) through the same steps.
#ifndef JTALLY_AGENT_COLLECTORS_COLLECTORS_H
#define JTALLY_AGENT_COLLECTORS_COLLECTORS_H

#include "agent/collectors/collector.h"

// Ends with NULL.
extern const struct collector *const collectors[];

bool collectors_check(const struct options *options, struct problem *problem);
enum probe_scope collectors_probe_scope(const struct options *options);

// Before and after the classes get their probes. Call collectors_stop after a failure too.
bool collectors_link(JNIEnv *jni, const struct options *options, struct problem *problem);
bool collectors_start(JNIEnv *jni, const struct options *options, struct problem *problem);
void collectors_stop(JNIEnv *jni);

// False when memory runs out.
bool collectors_snapshot(const struct options *options, struct snapshot *into);

#endif
