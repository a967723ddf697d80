// An unprivileged process gets no signal from a perf event whose period ends in the kernel. Those periods are noticed
// afterwards, on the thread's clock, and wait for a timer that fires at each tick. The first tick that finds the thread
// in the kernel supplies their stack.
#include "agent/collectors/cpu/clock/alarms.h"

#include "agent/collectors/cpu/clock/cpu_timer.h"
#include "runtime/base/units.h"

#include <unistd.h>

// This is shorter than any kernel's tick.
#define EVERY_TICK_NS (500 * UNITS_MICROSECOND)
// A perf clock costs up to about 1% for a thread that runs this long between two waits.
#define SHORT_RUN_NS ((int64_t)(300 * UNITS_MICROSECOND))
#define SWITCH_WINDOW_NS (16 * SHORT_RUN_NS)
// The handler has page faults of its own, and must not make another sample due with them.
#define SHORTEST_COUNTER_PERIOD 11

int64_t alarms_period(const struct alarm_plan *plan, size_t quantity) {
    if (quantity == QUANTITY_TIME)
        return plan->period_ns;
    const struct counter_event *event = plan->counters.events[quantity - QUANTITY_FIRST_COUNTER];
    double period = (double)event->per_10ms * (double)plan->period_ns / (double)(10 * UNITS_MILLISECOND);
    return period < SHORTEST_COUNTER_PERIOD ? SHORTEST_COUNTER_PERIOD : (int64_t)period | 1;
}

struct alarm_remainder alarms_random_remainder(const struct alarm_plan *plan, uint64_t *random) {
    struct alarm_remainder remainder = {.planned = plan->period_ns};
    for (size_t quantity = 0; quantity <= plan->counters.count; quantity++)
        remainder.of[quantity] = pacer_random(random, alarms_period(plan, quantity));
    return remainder;
}

void alarms_open_silent(struct alarms *alarms, const struct alarm_plan *plan, pid_t thread, int64_t now,
                        bool may_use_perf) {
    *alarms = (struct alarms){thread, -1, -1, .pacer = pacer_begin(plan->period_ns, now, 0, plan->period_ns, 0)};
    for (size_t i = 0; i < plan->counters.count; i++) {
        int descriptor = may_use_perf ? perf_event_open(plan->counters.events[i], plan->access, thread, 0, 0) : -1;
        alarms->counters[i].descriptor = descriptor;
        if (descriptor >= 0)
            perf_event_start(descriptor);
    }
}

static void open_counter(struct alarms *alarms, const struct alarm_plan *plan, size_t index, int64_t carried) {
    int64_t period = alarms_period(plan, QUANTITY_FIRST_COUNTER + index);
    int64_t shortest = period / 64 + 1;
    int64_t first = period - carried > shortest ? period - carried : shortest;
    alarms->counters[index].descriptor =
        perf_event_open(plan->counters.events[index], plan->access, alarms->thread, (uint64_t)first, plan->signal);
    alarms->counters[index].charged = -carried;
}

void alarms_open(struct alarms *alarms, const struct alarm_plan *plan, pid_t thread, int number, bool may_use_perf,
                 const struct alarm_remainder *carried, int64_t now) {
    alarms_open_silent(alarms, plan, thread, 0, false);
    alarms->in_kernel = carried->in_kernel;
    may_use_perf &= plan->access != PERF_FORBIDDEN;
    if (may_use_perf && !plan->timers_only)
        alarms->perf_clock =
            perf_event_open(&perf_event_cpu_time, plan->access, thread, (uint64_t)plan->period_ns, plan->signal);
    if (alarms->perf_clock < 0 || plan->access == PERF_USER_ONLY)
        alarms->timer = cpu_timer_open(thread, plan->signal, number);
    for (size_t i = 0; may_use_perf && i < plan->counters.count; i++)
        open_counter(alarms, plan, i, carried->of[QUANTITY_FIRST_COUNTER + i]);
    alarms->pacer =
        pacer_begin(plan->period_ns, now, carried->of[QUANTITY_TIME], carried->planned, (uint64_t)(now + thread));
}

static void set_clock_alarm(struct alarms *alarms, int64_t now) {
    uint64_t wait = (uint64_t)pacer_set_alarm(&alarms->pacer, now);
    if (alarms->perf_clock >= 0)
        perf_event_set_period(alarms->perf_clock, wait);
    else if (alarms->timer >= 0)
        cpu_timer_set_period(alarms->timer, wait);
}

void alarms_start(struct alarms *alarms, const struct alarm_plan *plan) {
    for (size_t i = 0; i < plan->counters.count; i++)
        if (alarms->counters[i].descriptor >= 0)
            perf_event_start(alarms->counters[i].descriptor);
    if (alarms->perf_clock >= 0 && alarms->timer >= 0)
        cpu_timer_set_period(alarms->timer, EVERY_TICK_NS);
    set_clock_alarm(alarms, cpu_timer_read_clock(alarms->thread));
    if (alarms->perf_clock >= 0)
        perf_event_start(alarms->perf_clock);
}

static void close_descriptor(int *descriptor) {
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

void alarms_close(struct alarms *alarms, const struct alarm_plan *plan) {
    close_descriptor(&alarms->perf_clock);
    if (alarms->timer >= 0)
        cpu_timer_close(alarms->timer);
    alarms->timer = -1;
    for (size_t i = 0; i < plan->counters.count; i++)
        close_descriptor(&alarms->counters[i].descriptor);
}

bool alarms_economise(struct alarms *alarms, const struct alarm_plan *plan, int number) {
    if (!alarms->switches_often || alarms->perf_clock < 0 || plan->period_ns < cpu_timer_tick_ns() ||
        (alarms->timer < 0 && (alarms->timer = cpu_timer_open(alarms->thread, plan->signal, number)) < 0))
        return false;
    close_descriptor(&alarms->perf_clock);
    alarms->pacer.charged -= alarms->in_kernel;
    alarms->in_kernel = 0;
    set_clock_alarm(alarms, cpu_timer_read_clock(alarms->thread));
    return true;
}

static void count_switches(struct alarms *alarms, int64_t now) {
    int64_t switches = cpu_timer_switches();
    alarms->switches_often |=
        alarms->switches_at && (switches - alarms->switches) * SHORT_RUN_NS > now - alarms->switches_at;
    alarms->switches = switches;
    alarms->switches_at = now;
}

static int64_t uncharged(const struct counter_alarm *counter) {
    if (counter->descriptor < 0)
        return 0;
    return (int64_t)perf_reading_scaled(perf_event_read(counter->descriptor)) - counter->charged;
}

static bool misses_kernel(const struct alarms *alarms) {
    return alarms->perf_clock >= 0 && alarms->timer >= 0;
}

struct alarm_remainder alarms_remainder(const struct alarms *alarms, const struct alarm_plan *plan, int64_t now) {
    struct alarm_remainder remainder = {.in_kernel = alarms->in_kernel};
    struct pacer pacer = alarms->pacer;
    if (misses_kernel(alarms) && now > pacer.due) {
        struct pacer_share missed = pacer_take(&pacer, now);
        remainder.in_kernel += missed.first + missed.repeats;
        pacer_plan(&pacer);
    }
    remainder.planned = pacer.due - pacer.charged;
    remainder.of[QUANTITY_TIME] = now - pacer.charged;
    for (size_t i = 0; i < plan->counters.count; i++)
        remainder.of[QUANTITY_FIRST_COUNTER + i] = uncharged(&alarms->counters[i]);
    return remainder;
}

void alarms_write_off(struct alarms *alarms, const struct alarm_plan *plan, const struct alarm_remainder *part) {
    int64_t noticed = part->in_kernel < alarms->in_kernel ? part->in_kernel : alarms->in_kernel;
    alarms->in_kernel -= noticed;
    pacer_skip(&alarms->pacer, part->of[QUANTITY_TIME] + part->in_kernel - noticed);
    for (size_t i = 0; i < plan->counters.count; i++)
        alarms->counters[i].charged += part->of[QUANTITY_FIRST_COUNTER + i];
}

static struct alarm_sample ring_counter(struct alarms *alarms, const struct alarm_plan *plan, size_t index) {
    struct counter_alarm *counter = &alarms->counters[index];
    struct alarm_sample sample = {QUANTITY_FIRST_COUNTER + index, uncharged(counter), false};
    int64_t period = alarms_period(plan, sample.quantity);
    if (!counter->has_rung)
        perf_event_set_period(counter->descriptor, (uint64_t)period);
    counter->has_rung = true;
    if (sample.amount < period / 2)
        sample.amount = 0;
    counter->charged += sample.amount;
    return sample;
}

static struct alarm_sample ring_tick(struct alarms *alarms, int64_t now) {
    int64_t ticks = cpu_timer_kernel_ticks();
    if (ticks <= alarms->kernel_ticks)
        return (struct alarm_sample){0};
    alarms->kernel_ticks = ticks;
    struct pacer_share missed = now > alarms->pacer.due ? pacer_take(&alarms->pacer, now) : (struct pacer_share){0};
    struct alarm_sample sample = {QUANTITY_TIME, alarms->in_kernel + missed.first + missed.repeats, true};
    alarms->in_kernel = 0;
    return sample;
}

static struct alarm_sample ring_clock(struct alarms *alarms, int64_t now) {
    struct pacer_share share = pacer_take(&alarms->pacer, now);
    if (share.first == 0)
        return (struct alarm_sample){0};
    pacer_plan(&alarms->pacer);
    if (!misses_kernel(alarms) || share.repeats == 0)
        return (struct alarm_sample){QUANTITY_TIME, share.first + share.repeats, false};
    // Only the last repeat found the thread outside the kernel.
    alarms->in_kernel += share.first + share.repeats - alarms->pacer.step;
    return (struct alarm_sample){QUANTITY_TIME, alarms->pacer.step, false};
}

int64_t alarms_ring(struct alarms *alarms, const struct alarm_plan *plan, const siginfo_t *info,
                    void (*take)(void *state, struct alarm_sample sample), void *state) {
    int64_t now = cpu_timer_read_clock(0);
    bool from_timer = info->si_code == SI_TIMER;
    bool from_clock = from_timer ? !misses_kernel(alarms) : info->si_fd == alarms->perf_clock;
    struct alarm_sample other = from_timer && !from_clock ? ring_tick(alarms, now) : (struct alarm_sample){0};
    for (size_t i = 0; !from_timer && i < plan->counters.count; i++)
        if (info->si_fd == alarms->counters[i].descriptor)
            other = ring_counter(alarms, plan, i);
    // The kernel drops a signal while another is on its way, as in one long system call.
    from_clock |= alarms->timer < 0 && now >= alarms->pacer.due;
    struct alarm_sample time = from_clock ? ring_clock(alarms, now) : (struct alarm_sample){0};

    if (time.amount > 0)
        take(state, time);
    if (alarms->perf_clock >= 0 && now - alarms->switches_at > SWITCH_WINDOW_NS)
        count_switches(alarms, now);
    if (other.amount > 0)
        take(state, other);
    int64_t own = time.amount > 0 || other.amount > 0 ? cpu_timer_read_clock(0) - now : 0;
    pacer_skip(&alarms->pacer, own);
    if (from_clock)
        set_clock_alarm(alarms, now + own);
    return own;
}
