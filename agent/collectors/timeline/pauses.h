// Carries the garbage collector's pauses to the timeline.
#ifndef JTALLY_AGENT_COLLECTORS_TIMELINE_PAUSES_H
#define JTALLY_AGENT_COLLECTORS_TIMELINE_PAUSES_H

#include "runtime/model/timeline.h"

// Both need a JVM thread.
bool pauses_start(void);
void pauses_stop(void);

// Moves the pauses that have ended into a timeline that began at `origin`. One thread at a time.
void pauses_drain(struct timeline *timeline, uint64_t origin);

#endif
