// +live: follows a sample of each location's objects through the collections, with weak references.
#ifndef JTALLY_AGENT_COLLECTORS_LIVE_LIVE_H
#define JTALLY_AGENT_COLLECTORS_LIVE_LIVE_H

#include "agent/collectors/collector.h"

extern const struct collector live_collector;

#endif
