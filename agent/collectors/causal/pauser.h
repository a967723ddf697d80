// Inserts the delay into a thread that neither blocks nor reaches the progress point.
//
// To sleep in the signal handler would hold up safepoints. So a thread of ours has the JVM suspend it, as a debugger
// would, and resumes it when the debt is paid.
#ifndef JTALLY_AGENT_COLLECTORS_CAUSAL_PAUSER_H
#define JTALLY_AGENT_COLLECTORS_CAUSAL_PAUSER_H

#include "agent/collectors/causal/delayed_threads.h"

// Both need a JVM thread. False if the JVM lets nobody else suspend threads, as under a debugger.
bool pauser_start(void);
// Resumes every thread.
void pauser_stop(void);

// For the thread's own signal handler.
void pauser_check(struct delayed_thread *thread);

#endif
