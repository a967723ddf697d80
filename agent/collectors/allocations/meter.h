// The C half of JTallyMeter, which measures a block of code for the test API.
#ifndef JTALLY_AGENT_COLLECTORS_ALLOCATIONS_METER_H
#define JTALLY_AGENT_COLLECTORS_ALLOCATIONS_METER_H

#include "agent/instrument/probe_classes.h"

// Once probes count. On failure the test API says that there is no agent.
void meter_start(JNIEnv *jni, const struct probe_classes *classes);

// Measurements fail from here on, those under way included.
void meter_stop(void);

#endif
