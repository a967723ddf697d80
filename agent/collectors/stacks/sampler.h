// Samples the stacks of allocations that reach the heap, with JVMTI's SampledObjectAlloc (JDK 11 and later), and judges
// from them which rows the JIT has removed. If the JVM gives no samples, the log and the reports say so.
// An attach that leaves code without probes takes samples unasked, and keeps only what they say about that code.
#ifndef JTALLY_AGENT_COLLECTORS_STACKS_SAMPLER_H
#define JTALLY_AGENT_COLLECTORS_STACKS_SAMPLER_H

#include "agent/collectors/collector.h"

extern const struct collector stacks_collector;

#endif
