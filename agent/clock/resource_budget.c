#include "agent/clock/resource_budget.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    // In eighths of the limit on descriptors.
    OUR_SHARE = 1,
    TAKE_BELOW = 4,
    GIVE_BACK_ABOVE = 5,
    // Each timer holds one of the signals that the user's processes may have pending, and NIO interrupts threads with
    // those.
    TIMER_SHARE = 4,
};

static size_t soft_limit(__rlimit_resource_t resource, size_t most) {
    struct rlimit limit = {0};
    getrlimit(resource, &limit);
    return limit.rlim_cur < most ? limit.rlim_cur : most;
}

struct resource_budget resource_budget_measure(size_t highest) {
    return (struct resource_budget){.descriptor_limit = soft_limit(RLIMIT_NOFILE, highest),
                                    .timers_left = soft_limit(RLIMIT_SIGPENDING, SIZE_MAX) / TIMER_SHARE};
}

// Linux hands out the lowest free descriptor, so every one below that is in use.
static bool uses_fewer(const struct resource_budget *budget, size_t eighths) {
    int lowest = open("/", O_PATH | O_CLOEXEC);
    if (lowest >= 0)
        close(lowest);
    return lowest >= 0 && (size_t)lowest < budget->descriptor_limit / 8 * eighths;
}

struct alarm_allowance resource_budget_offer(const struct resource_budget *budget, const struct alarm_plan *plan) {
    size_t needed = 1 + 2 * plan->counters.count;
    // A program can put any of its threads under a filter at any time.
    bool perf_events = plan->access != PERF_FORBIDDEN && !budget->is_short &&
                       budget->descriptors_taken + needed <= budget->descriptor_limit / 8 * OUR_SHARE &&
                       (plan->trusts_seccomp || !perf_event_is_filtered()) && uses_fewer(budget, TAKE_BELOW);
    return (struct alarm_allowance){perf_events, budget->timers_left > 0};
}

void resource_budget_take(struct resource_budget *budget, const struct alarms *alarms, const struct alarm_plan *plan) {
    budget->descriptors_taken += alarms_descriptors(alarms, plan);
    budget->timers_left -= alarms->timer >= 0;
}

void resource_budget_return(struct resource_budget *budget, const struct alarms *alarms,
                            const struct alarm_plan *plan) {
    budget->descriptors_taken -= alarms_descriptors(alarms, plan);
    budget->timers_left += alarms->timer >= 0;
}

bool resource_budget_check(struct resource_budget *budget) {
    budget->is_short |= budget->descriptors_taken > 0 && !uses_fewer(budget, GIVE_BACK_ABOVE);
    return budget->is_short;
}
