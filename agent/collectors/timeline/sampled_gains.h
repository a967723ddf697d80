// The timeline under count=samples. The JVM's total says how much was allocated between two readings, and the latest
// samples say where.
#ifndef JTALLY_AGENT_COLLECTORS_TIMELINE_SAMPLED_GAINS_H
#define JTALLY_AGENT_COLLECTORS_TIMELINE_SAMPLED_GAINS_H

#include "runtime/model/timeline.h"

void sampled_gains_start(void);
void sampled_gains_stop(void);

// For the program's threads. It does nothing unless started. The names are copied.
void sampled_gains_add(struct place location, const char *thread, struct totals totals);

// Adds to the open slice, for one thread at a time. It does nothing unless started.
void sampled_gains_drain(struct timeline *timeline);

#endif
