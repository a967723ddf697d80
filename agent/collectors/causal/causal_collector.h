// Causal experiments: docs/causal.md. They go to a .coz file of their own, and add only a note to a snapshot.
//
// The sampler finds the selected line (scope_lines.h), runtime/causal/delays.h keeps the accounts, and threads settle
// them as they block (java_waits.h, io_waits.h), at the progress point (progress.h) or when made to (pauser.h).
#ifndef JTALLY_AGENT_COLLECTORS_CAUSAL_CAUSAL_COLLECTOR_H
#define JTALLY_AGENT_COLLECTORS_CAUSAL_CAUSAL_COLLECTOR_H

#include "agent/collectors/collector.h"

extern const struct collector causal_collector;

#endif
