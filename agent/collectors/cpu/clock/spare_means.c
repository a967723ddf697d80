#include "agent/collectors/cpu/clock/spare_means.h"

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

struct spare_means spare_means_measure(size_t highest) {
    return (struct spare_means){.descriptor_limit = soft_limit(RLIMIT_NOFILE, highest),
                                .timers_left = soft_limit(RLIMIT_SIGPENDING, SIZE_MAX) / TIMER_SHARE};
}

// Linux hands out the lowest free descriptor, so every one below that is in use.
static bool uses_fewer(const struct spare_means *spare, size_t eighths) {
    int lowest = open("/", O_PATH | O_CLOEXEC);
    if (lowest >= 0)
        close(lowest);
    return lowest >= 0 && (size_t)lowest < spare->descriptor_limit / 8 * eighths;
}

struct alarm_means spare_means_offer(const struct spare_means *spare, const struct alarm_plan *plan) {
    size_t needed = 1 + 2 * plan->counters.count;
    // A program can put any of its threads under a filter at any time.
    bool perf_events = plan->access != PERF_FORBIDDEN && !spare->is_short &&
                       spare->descriptors_taken + needed <= spare->descriptor_limit / 8 * OUR_SHARE &&
                       (plan->trusts_seccomp || !perf_event_is_filtered()) && uses_fewer(spare, TAKE_BELOW);
    return (struct alarm_means){perf_events, spare->timers_left > 0};
}

void spare_means_take(struct spare_means *spare, const struct alarms *alarms, const struct alarm_plan *plan) {
    spare->descriptors_taken += alarms_descriptors(alarms, plan);
    spare->timers_left -= alarms->timer >= 0;
}

void spare_means_return(struct spare_means *spare, const struct alarms *alarms, const struct alarm_plan *plan) {
    spare->descriptors_taken -= alarms_descriptors(alarms, plan);
    spare->timers_left += alarms->timer >= 0;
}

bool spare_means_check(struct spare_means *spare) {
    spare->is_short |= spare->descriptors_taken > 0 && !uses_fewer(spare, GIVE_BACK_ABOVE);
    return spare->is_short;
}
