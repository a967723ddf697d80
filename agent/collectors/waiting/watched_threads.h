// Samples where the platform threads wait, from outside them. For one thread at a time.
//
// A thread that has left Java code has a stack that holds still, so it is walked with no signal and no safepoint. While
// its CPU clock stands still, that stack serves again. The longer it has, the more rarely that clock is read: in
// between, two words of the JVM's memory show whether the thread has moved.
#ifndef JTALLY_AGENT_COLLECTORS_WAITING_WATCHED_THREADS_H
#define JTALLY_AGENT_COLLECTORS_WAITING_WATCHED_THREADS_H

#include "agent/collectors/waiting/wait_tally.h"

struct watched_threads;

// NULL when memory runs out.
struct watched_threads *watched_threads_new(struct wait_tally *tally, struct method_numbers *methods);
void watched_threads_free(struct watched_threads *watched);

// Looks at each thread once.
void watched_threads_sample(struct watched_threads *watched);

// Charges all that is still open, for a report. It reads nothing of the JVM's.
void watched_threads_settle(struct watched_threads *watched);

#endif
