// Adds up the captured samples of a run, and puts them in a snapshot. For one thread at a time.
#ifndef JTALLY_AGENT_COLLECTORS_CPU_CPU_TALLY_H
#define JTALLY_AGENT_COLLECTORS_CPU_CPU_TALLY_H

#include "agent/clock/alarms.h"
#include "runtime/model/snapshot.h"
#include "runtime/options/options.h"

struct cpu_tally;

// sample_capture must be open. `first_service_thread` is as for sample_names_new. NULL when memory runs out.
struct cpu_tally *cpu_tally_new(const struct options *options, const struct counter_choice *counters,
                                pid_t first_service_thread);
void cpu_tally_free(struct cpu_tally *tally);

// Takes in what has been captured since the last call.
void cpu_tally_drain(struct cpu_tally *tally);

// Adds a reading of the counters to the timeline.
void cpu_tally_read_counters(struct cpu_tally *tally);

// Brings everything up to date first. False when memory runs out.
bool cpu_tally_describe(struct cpu_tally *tally, struct snapshot *into);

#endif
