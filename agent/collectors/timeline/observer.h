// The thread that reads the counters every period and records the timeline. The program never waits for it.
#ifndef JTALLY_AGENT_COLLECTORS_TIMELINE_OBSERVER_H
#define JTALLY_AGENT_COLLECTORS_TIMELINE_OBSERVER_H

#include "agent/collectors/collector.h"

extern const struct collector timeline_collector;

#endif
