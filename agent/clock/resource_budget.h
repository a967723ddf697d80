// Rations the descriptors and timers that sampling takes, so that the program never lacks one because of us.
#ifndef JTALLY_AGENT_CLOCK_RESOURCE_BUDGET_H
#define JTALLY_AGENT_CLOCK_RESOURCE_BUDGET_H

#include "agent/clock/alarms.h"

struct resource_budget {
    size_t descriptor_limit;
    size_t descriptors_taken;
    size_t timers_left;
    bool is_short; // of descriptors: all of ours must be closed, and no more are offered
};

// No descriptor past `highest` is of use.
struct resource_budget resource_budget_measure(size_t highest);
// What the calling thread may open for one more thread.
struct alarm_allowance resource_budget_offer(const struct resource_budget *budget, const struct alarm_plan *plan);
void resource_budget_take(struct resource_budget *budget, const struct alarms *alarms, const struct alarm_plan *plan);
void resource_budget_return(struct resource_budget *budget, const struct alarms *alarms, const struct alarm_plan *plan);
// Sets and returns `is_short` once the program has come near its limit while we hold descriptors.
bool resource_budget_check(struct resource_budget *budget);

#endif
