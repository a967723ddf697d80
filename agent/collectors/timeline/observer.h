// The thread that reads the counters every period and records the timeline. The program never waits for it.
#ifndef JTALLY_AGENT_COLLECTORS_TIMELINE_OBSERVER_H
#define JTALLY_AGENT_COLLECTORS_TIMELINE_OBSERVER_H

#include "runtime/model/snapshot.h"

#include <jni.h>

// Call it as soon as the ledger is open, from Agent_OnLoad or a JVM thread of the live phase. A period of 0 asks for no
// timeline. A failure is noted in each snapshot.
void observer_start(JavaVM *vm, uint64_t period_ns);

// Before the ledger closes, on a JVM thread.
void observer_stop(void);

// Gives the snapshot the timeline so far. Call it under the same hold of the ledger's lock as ledger_copy, and the two
// add up to the same totals. False when memory runs out.
bool observer_copy(struct snapshot *into);

#endif
