// What a profile says about its sampling: how it was done, and the totals that the samples should add up to.
#ifndef JTALLY_AGENT_COLLECTORS_CPU_CPU_FACTS_H
#define JTALLY_AGENT_COLLECTORS_CPU_CPU_FACTS_H

#include "agent/clock/cpu_sampler.h"
#include "runtime/model/snapshot.h"

// Of CPU time. Those that failed or were lost are among those taken.
struct sample_counts {
    uint64_t taken, failed, lost;
};

// How many processors this process may run on.
uint64_t cpu_facts_processors(void);

// Both are false when memory runs out.
bool cpu_facts_add(struct measure_table *table, const struct thread_totals *totals, struct sample_counts counts,
                   uint64_t process_ns);
bool cpu_facts_add_notes(struct snapshot *snapshot, const struct thread_totals *totals);

#endif
