// Work inside the JVM that may never return, as when a debugger has suspended every thread. It runs on a thread of its
// own, so that whoever asked for it can stop waiting.
#ifndef JTALLY_AGENT_BASE_WATCHDOG_H
#define JTALLY_AGENT_BASE_WATCHDOG_H

#include <stdbool.h>

// Returns true once `work` has returned, or false if it has gone for `patience_seconds` without watchdog_reset.
// It then carries on alone, and the next work must not start before it has ended.
bool watchdog_run(const char *thread_name, void (*work)(void), unsigned patience_seconds);

void watchdog_reset(void);

#endif
