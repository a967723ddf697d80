// Rations the descriptors and timers that sampling takes, so that the program never lacks one because of us.
#ifndef JTALLY_AGENT_COLLECTORS_CPU_CLOCK_SPARE_MEANS_H
#define JTALLY_AGENT_COLLECTORS_CPU_CLOCK_SPARE_MEANS_H

#include "agent/collectors/cpu/clock/alarms.h"

struct spare_means {
    size_t descriptor_limit;
    size_t descriptors_taken;
    size_t timers_left;
    bool is_short; // of descriptors: all of ours must be closed, and no more are offered
};

// No descriptor past `highest` is of use.
struct spare_means spare_means_measure(size_t highest);
// What the calling thread may open for one more thread.
struct alarm_means spare_means_offer(const struct spare_means *spare, const struct alarm_plan *plan);
void spare_means_take(struct spare_means *spare, const struct alarms *alarms, const struct alarm_plan *plan);
void spare_means_return(struct spare_means *spare, const struct alarms *alarms, const struct alarm_plan *plan);
// Sets and returns `is_short` once the program has come near its limit while we hold descriptors.
bool spare_means_check(struct spare_means *spare);

#endif
