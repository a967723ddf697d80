// Counts the calls of the methods that `operation=` names, and what the thread allocates during each.
#ifndef JTALLY_AGENT_COLLECTORS_OPERATIONS_OPERATION_COUNTS_H
#define JTALLY_AGENT_COLLECTORS_OPERATIONS_OPERATION_COUNTS_H

#include "agent/collectors/collector.h"

extern const struct collector operations_collector;

#endif
