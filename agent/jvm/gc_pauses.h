// The one feed of the garbage collector's pauses.
#ifndef JTALLY_AGENT_JVM_GC_PAUSES_H
#define JTALLY_AGENT_JVM_GC_PAUSES_H

#include <stdbool.h>
#include <stdint.h>

// Runs at the end of a pause, while the world is still stopped, so it must not call the JVM or wait for a Java thread.
// The times are CLOCK_MONOTONIC's. They are equal for a pause that had begun before anyone listened.
typedef void gc_pause_listener(uint64_t start_ns, uint64_t end_ns);

// Both need a JVM thread, and only one may be in them at a time. False if the JVM does not report its pauses.
bool gc_pauses_listen(gc_pause_listener *listener);
void gc_pauses_unlisten(gc_pause_listener *listener);

#endif
