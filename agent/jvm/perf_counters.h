// The counters that HotSpot keeps for jstat. Any thread may read them at any time.
#ifndef JTALLY_AGENT_JVM_PERF_COUNTERS_H
#define JTALLY_AGENT_JVM_PERF_COUNTERS_H

#include <stdint.h>

// Both give NULL if the JVM has no such counter, as under -XX:-UsePerfData.
const volatile int64_t *perf_counters_find(const char *name);
const char *perf_counters_find_text(const char *name);

#endif
