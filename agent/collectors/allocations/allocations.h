// The exact counts: what the probes have counted, by type, site, caller and thread.
#ifndef JTALLY_AGENT_COLLECTORS_ALLOCATIONS_ALLOCATIONS_H
#define JTALLY_AGENT_COLLECTORS_ALLOCATIONS_ALLOCATIONS_H

#include "agent/collectors/collector.h"

extern const struct collector allocations_collector;

#endif
