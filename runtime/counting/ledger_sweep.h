// Retires the counters and slots that have outlived their classes or their run.
#ifndef JTALLY_RUNTIME_COUNTING_LEDGER_SWEEP_H
#define JTALLY_RUNTIME_COUNTING_LEDGER_SWEEP_H

#include "runtime/counting/ledger.h"

// Probes outlive a run in the frames that are running, and their counts must not carry over to the next. Needs the
// ledger's lock.
void sweep_all(void);

// The two halves of ledger_sweep, for one thread at a time. The first enters the JVM, so it must not have the ledger's
// lock, and says whether the second is due, which needs that lock. What is not done stays for the next sweep.
bool sweep_find_unloaded(const struct loader_calls *loaders, hot_publisher *publish);
void sweep_unloaded(void);

#endif
