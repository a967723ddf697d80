// The mean bytes between the JVM's allocation samples: a fixed number, or one that keeps to a budget.
//
// HotSpot draws a thread's next sample as it takes one, with the interval of that moment. So that interval, and not
// the current one, says what the next sample stands for.
#ifndef JTALLY_AGENT_COLLECTORS_STACKS_INTERVALS_H
#define JTALLY_AGENT_COLLECTORS_STACKS_INTERVALS_H

#include "agent/jvm/java_threads.h"

#include <stdbool.h>

#define INTERVALS_JVM_DEFAULT (512 << 10)

// `tell_jvm` is NULL for a fixed interval.
void intervals_start(uint64_t first, void (*tell_jvm)(uint64_t interval));

// For a thread that is starting.
void intervals_add_thread(const struct java_thread *thread);

// On a thread that has just been sampled. Returns the interval that its sample was drawn with.
uint64_t intervals_take_sample(void);

uint64_t intervals_current(void);
// The interval under which the average byte was sampled.
uint64_t intervals_typical(void);

#endif
