// Hears of garbage-collection pauses, through a JVMTI environment of its own.
#ifndef JTALLY_AGENT_COLLECTORS_TIMELINE_PAUSES_H
#define JTALLY_AGENT_COLLECTORS_TIMELINE_PAUSES_H

#include "runtime/model/timeline.h"

#include <jni.h>

// Both need Agent_OnLoad or a JVM thread of the live phase. Pauses are timed by `clock`.
bool pauses_start(JavaVM *vm, uint64_t (*clock)(void));
void pauses_stop(void);

// Moves the pauses that have ended into a timeline that began at `origin`. One thread at a time.
void pauses_drain(struct timeline *timeline, uint64_t origin);

#endif
