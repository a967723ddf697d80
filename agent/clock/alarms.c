// No alarm signals a thread while it is in the kernel. A timer on all of its time fires as it leaves, so that alone
// gives time in the kernel its stack. A perf clock skips the periods that end there. Those are noticed afterwards, on
// the thread's clock, and wait for a timer that fires at each tick. The first tick that finds the thread in the kernel
// supplies their stack, and that of what the counters have counted there. Where timers can count only user ticks, it
// gets none.
#include "agent/clock/alarms.h"

#include "runtime/base/units.h"

// The handler has page faults of its own, and must not make another sample due with them.
#define SHORTEST_COUNTER_PERIOD 11

bool alarms_plan(struct alarm_plan *plan, const struct options *options, struct problem *problem) {
    *plan = (struct alarm_plan){.counter_period_ns = (int64_t)options->cpu_ns,
                                .timers_only = options->cpu_timers,
                                .trusts_seccomp = options->cpu_perf};
    return counter_events_choose(&options->counters, &plan->counters, problem);
}

void alarms_set_period(struct alarm_plan *plan, int64_t period_ns) {
    plan->period_ns = period_ns;
    plan->wants_perf_clock = !plan->timers_only && period_ns < cpu_timer_tick_ns();
    if (plan->access == PERF_FORBIDDEN && (plan->wants_perf_clock || plan->counters.count) &&
        (plan->trusts_seccomp || !perf_event_is_filtered()))
        plan->access = perf_event_access();
}

int64_t alarms_period(const struct alarm_plan *plan, size_t quantity) {
    if (quantity == QUANTITY_TIME)
        return plan->period_ns;
    const struct counter_event *event = plan->counters.events[quantity - QUANTITY_FIRST_COUNTER];
    double period = (double)event->per_10ms * (double)plan->counter_period_ns / (double)(10 * UNITS_MILLISECOND);
    return period < SHORTEST_COUNTER_PERIOD ? SHORTEST_COUNTER_PERIOD : (int64_t)period | 1;
}

struct alarm_remainder alarms_random_remainder(const struct alarm_plan *plan, uint64_t *random) {
    struct alarm_remainder remainder = {.planned = plan->period_ns};
    for (size_t quantity = 0; quantity <= plan->counters.count; quantity++)
        remainder.of[quantity] = pacer_random(random, alarms_period(plan, quantity));
    return remainder;
}

// Without a `first` period, the counter does not ring. A clock counts all time, whatever it is told to leave out.
static struct counter_alarm open_counter(const struct alarm_plan *plan, size_t index, pid_t thread, int64_t first) {
    const struct counter_event *event = plan->counters.events[index];
    struct counter_alarm counter = {.descriptor = -1, .kernel_descriptor = -1};
    if (!event->only_in_kernel)
        counter.descriptor = perf_event_open(event, thread, (uint64_t)first, plan->signal);
    if (plan->access == PERF_WITH_KERNEL && !event->is_time)
        counter.kernel_descriptor = perf_event_open_in_kernel(event, thread);
    return counter;
}

static void start_counters(const struct alarms *alarms, const struct alarm_plan *plan) {
    for (const struct counter_alarm *counter = alarms->counters; counter < alarms->counters + plan->counters.count;
         counter++) {
        if (counter->descriptor >= 0)
            perf_event_start(counter->descriptor);
        if (counter->kernel_descriptor >= 0)
            perf_event_start(counter->kernel_descriptor);
    }
}

void alarms_open_silent(struct alarms *alarms, const struct alarm_plan *plan, pid_t thread, int64_t now,
                        bool may_use_perf) {
    *alarms = (struct alarms){thread, -1, -1, .pacer = pacer_begin(plan->period_ns, now, 0, plan->period_ns, 0)};
    for (size_t i = 0; i < plan->counters.count; i++)
        alarms->counters[i] = may_use_perf ? open_counter(plan, i, thread, 0)
                                           : (struct counter_alarm){.descriptor = -1, .kernel_descriptor = -1};
    start_counters(alarms, plan);
}

static void open_ringing_counter(struct alarms *alarms, const struct alarm_plan *plan, size_t index, int64_t carried) {
    int64_t period = alarms_period(plan, QUANTITY_FIRST_COUNTER + index);
    int64_t shortest = period / 64 + 1;
    struct counter_alarm *counter = &alarms->counters[index];
    *counter = open_counter(plan, index, alarms->thread, period - carried > shortest ? period - carried : shortest);
    *(counter->descriptor >= 0 ? &counter->charged : &counter->kernel_charged) = -carried;
}

void alarms_open(struct alarms *alarms, const struct alarm_plan *plan, pid_t thread, int number,
                 struct alarm_allowance allowance, const struct alarm_remainder *carried, int64_t now) {
    alarms_open_silent(alarms, plan, thread, 0, false);
    alarms->signal = plan->signal;
    alarms->in_kernel = carried->in_kernel;
    if (allowance.perf_events && plan->wants_perf_clock)
        alarms->perf_clock = perf_event_open(&perf_event_cpu_time, thread, (uint64_t)plan->period_ns, plan->signal);
    if (allowance.timer && (alarms->perf_clock < 0 || plan->timer_kind == CPU_TIMER_ALL_TIME))
        alarms->timer = cpu_timer_open(thread, plan->timer_kind, plan->signal, number);
    for (size_t i = 0; allowance.perf_events && i < plan->counters.count; i++)
        open_ringing_counter(alarms, plan, i, carried->of[QUANTITY_FIRST_COUNTER + i]);
    alarms->kernel_ticks = cpu_timer_kernel_ticks(thread);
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
    start_counters(alarms, plan);
    if (alarms->perf_clock >= 0 && alarms->timer >= 0)
        cpu_timer_set_period(alarms->timer, CPU_TIMER_EVERY_TICK_NS);
    set_clock_alarm(alarms, cpu_timer_read_clock(alarms->thread));
    if (alarms->perf_clock >= 0)
        perf_event_start(alarms->perf_clock);
}

static void close_descriptor(int *descriptor) {
    if (*descriptor >= 0)
        perf_event_close(*descriptor);
    *descriptor = -1;
}

void alarms_close(struct alarms *alarms, const struct alarm_plan *plan) {
    close_descriptor(&alarms->perf_clock);
    if (alarms->timer >= 0)
        cpu_timer_close(alarms->timer);
    alarms->timer = -1;
    for (size_t i = 0; i < plan->counters.count; i++) {
        close_descriptor(&alarms->counters[i].descriptor);
        close_descriptor(&alarms->counters[i].kernel_descriptor);
    }
}

size_t alarms_descriptors(const struct alarms *alarms, const struct alarm_plan *plan) {
    size_t count = alarms->perf_clock >= 0;
    for (size_t i = 0; i < plan->counters.count; i++)
        count += (size_t)(alarms->counters[i].descriptor >= 0) + (alarms->counters[i].kernel_descriptor >= 0);
    return count;
}

static struct perf_reading read_open(int descriptor) {
    return descriptor < 0 ? (struct perf_reading){0} : perf_event_read(descriptor);
}

struct perf_reading alarms_read_counter(const struct alarms *alarms, size_t index) {
    struct perf_reading outside = read_open(alarms->counters[index].descriptor);
    struct perf_reading inside = read_open(alarms->counters[index].kernel_descriptor);
    return (struct perf_reading){perf_reading_scaled(outside) + perf_reading_scaled(inside),
                                 outside.enabled_ns + inside.enabled_ns, outside.running_ns + inside.running_ns};
}

static int64_t uncharged(int descriptor, int64_t charged) {
    return descriptor < 0 ? 0 : (int64_t)perf_reading_scaled(perf_event_read(descriptor)) - charged;
}

static bool misses_kernel(const struct alarms *alarms) {
    return alarms->perf_clock >= 0;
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
    if (alarms->timer >= 0 && plan->timer_kind == CPU_TIMER_USER_TICKS) {
        int64_t unseen = cpu_timer_kernel_ticks(alarms->thread) - alarms->kernel_ticks;
        unseen = unseen < remainder.of[QUANTITY_TIME] ? unseen : remainder.of[QUANTITY_TIME];
        unseen = unseen > 0 ? unseen : 0;
        remainder.in_kernel += unseen;
        remainder.of[QUANTITY_TIME] -= unseen;
    }
    for (size_t i = 0; i < plan->counters.count; i++) {
        const struct counter_alarm *counter = &alarms->counters[i];
        remainder.of[QUANTITY_FIRST_COUNTER + i] = uncharged(counter->descriptor, counter->charged) +
                                                   uncharged(counter->kernel_descriptor, counter->kernel_charged);
    }
    return remainder;
}

void alarms_write_off(struct alarms *alarms, const struct alarm_plan *plan, const struct alarm_remainder *part) {
    int64_t noticed = part->in_kernel < alarms->in_kernel ? part->in_kernel : alarms->in_kernel;
    alarms->in_kernel -= noticed;
    if (plan->timer_kind == CPU_TIMER_USER_TICKS)
        alarms->kernel_ticks += part->in_kernel - noticed;
    pacer_skip(&alarms->pacer, part->of[QUANTITY_TIME] + part->in_kernel - noticed);
    for (size_t i = 0; i < plan->counters.count; i++) {
        struct counter_alarm *counter = &alarms->counters[i];
        int64_t amount = part->of[QUANTITY_FIRST_COUNTER + i];
        int64_t inside = amount > 0 ? uncharged(counter->kernel_descriptor, counter->kernel_charged) : 0;
        inside = inside < amount ? inside : amount;
        counter->kernel_charged += inside;
        counter->charged += amount - inside;
    }
}

static struct alarm_sample ring_counter(struct alarms *alarms, const struct alarm_plan *plan, size_t index) {
    struct counter_alarm *counter = &alarms->counters[index];
    struct alarm_sample sample = {QUANTITY_FIRST_COUNTER + index, uncharged(counter->descriptor, counter->charged),
                                  false};
    int64_t period = alarms_period(plan, sample.quantity);
    if (!counter->has_rung)
        perf_event_set_period(counter->descriptor, (uint64_t)period);
    counter->has_rung = true;
    if (sample.amount < period / 2)
        sample.amount = 0;
    counter->charged += sample.amount;
    return sample;
}

static struct alarm_sample ring_kernel_counter(struct counter_alarm *counter, size_t index) {
    int64_t amount = uncharged(counter->kernel_descriptor, counter->kernel_charged);
    counter->kernel_charged += amount;
    return (struct alarm_sample){QUANTITY_FIRST_COUNTER + index, amount, true};
}

// The time of the ticks that have found the thread in the kernel since the last call.
static int64_t take_kernel_ticks(struct alarms *alarms) {
    int64_t before = alarms->kernel_ticks;
    alarms->kernel_ticks = cpu_timer_kernel_ticks(0);
    return alarms->kernel_ticks > before ? alarms->kernel_ticks - before : 0;
}

static struct alarm_sample ring_tick(struct alarms *alarms, int64_t now) {
    struct pacer_share missed = now > alarms->pacer.due ? pacer_take(&alarms->pacer, now) : (struct pacer_share){0};
    struct alarm_sample sample = {QUANTITY_TIME, alarms->in_kernel + missed.first + missed.repeats, true};
    alarms->in_kernel = 0;
    return sample;
}

// `unseen` is time in the kernel that the clock's timer stood still for.
static struct alarm_sample ring_clock(struct alarms *alarms, int64_t now, int64_t unseen) {
    struct pacer_share share = pacer_take(&alarms->pacer, now);
    if (share.first == 0)
        return (struct alarm_sample){0};
    int64_t due = share.first + share.repeats;
    // Only a perf clock's last repeat found the thread outside the kernel.
    if (misses_kernel(alarms) && share.repeats > 0)
        unseen = due - alarms->pacer.step;
    unseen = unseen < due ? unseen : due;
    pacer_plan(&alarms->pacer);
    alarms->in_kernel += unseen;
    return (struct alarm_sample){QUANTITY_TIME, due - unseen, false};
}

int64_t alarms_ring(struct alarms *alarms, const struct alarm_plan *plan, const siginfo_t *info,
                    void (*take)(void *state, struct alarm_sample sample), void *state) {
    int64_t now = cpu_timer_read_clock(0);
    bool from_timer = info->si_code == SI_TIMER;
    bool sees_kernel = plan->timer_kind == CPU_TIMER_ALL_TIME;
    bool from_clock = from_timer ? !misses_kernel(alarms) : info->si_fd == alarms->perf_clock;
    // The kernel drops a signal while another is on its way.
    from_clock |= alarms->timer < 0 && alarms->perf_clock >= 0 && now >= alarms->pacer.due;
    bool needs_ticks = misses_kernel(alarms) || !sees_kernel || plan->counters.count > 0;
    int64_t kernel_ticks = from_timer && needs_ticks ? take_kernel_ticks(alarms) : 0;

    struct alarm_sample samples[QUANTITIES_MOST] = {0};
    if (from_clock)
        samples[QUANTITY_TIME] = ring_clock(alarms, now, sees_kernel ? 0 : kernel_ticks);
    else if (kernel_ticks)
        samples[QUANTITY_TIME] = ring_tick(alarms, now);
    for (size_t i = 0; i < plan->counters.count; i++) {
        if (!from_timer && info->si_fd == alarms->counters[i].descriptor)
            samples[QUANTITY_FIRST_COUNTER + i] = ring_counter(alarms, plan, i);
        else if (kernel_ticks && sees_kernel)
            samples[QUANTITY_FIRST_COUNTER + i] = ring_kernel_counter(&alarms->counters[i], i);
    }

    bool has_taken = false;
    for (size_t quantity = 0; quantity <= plan->counters.count; quantity++) {
        if (samples[quantity].amount > 0) {
            take(state, samples[quantity]);
            has_taken = true;
        }
    }
    int64_t own = has_taken ? cpu_timer_read_clock(0) - now : 0;
    pacer_skip(&alarms->pacer, own);
    if (from_clock)
        set_clock_alarm(alarms, now + own);
    return own;
}
