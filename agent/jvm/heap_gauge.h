// Tells how full the heap is from the counters that HotSpot keeps for jstat, which need no call into the JVM.
#ifndef JTALLY_AGENT_JVM_HEAP_GAUGE_H
#define JTALLY_AGENT_JVM_HEAP_GAUGE_H

#include <stdbool.h>

// False if the JVM keeps no such counters, as under -XX:-UsePerfData.
bool heap_gauge_open(void);

// The share of the largest possible heap that was in use after the last collection, from 0 to about 1.
double heap_gauge_share(void);

#endif
