// CPU time and perf counters by stack.
//
// clock/ decides when a thread is sampled and what the sample weighs, agent/jvm/walk reads its stack, and the files
// here queue the samples, name them and add them up on a thread of their own.
#ifndef JTALLY_AGENT_COLLECTORS_CPU_CPU_COLLECTOR_H
#define JTALLY_AGENT_COLLECTORS_CPU_CPU_COLLECTOR_H

#include "agent/collectors/collector.h"

extern const struct collector cpu_collector;

#endif
