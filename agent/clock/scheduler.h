// What the kernel's scheduler says of one of this process's threads. Each answer costs a few microseconds.
#ifndef JTALLY_AGENT_CLOCK_SCHEDULER_H
#define JTALLY_AGENT_CLOCK_SCHEDULER_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

// How long it has waited for a processor, a container's throttling included, but not a wait that is still going on.
// -1 if the thread has ended, or the kernel does not say.
int64_t scheduler_queued_ns(pid_t thread);

// Whether it has a processor or waits for one. False if the kernel does not say.
bool scheduler_is_runnable(pid_t thread);

#endif
