// The alarms of one thread: those that ring as it uses CPU time, and one for each counter. Each sends the thread a
// signal, which this turns into a sample of a known weight.
#ifndef JTALLY_AGENT_CLOCK_ALARMS_H
#define JTALLY_AGENT_CLOCK_ALARMS_H

#include "agent/clock/cpu_timer.h"
#include "agent/clock/pacer.h"
#include "agent/clock/perf_event.h"
#include "runtime/options/options.h"

#include <signal.h>

// A quantity is CPU time, or one of the counters after it.
enum {
    QUANTITY_TIME = 0,
    QUANTITY_FIRST_COUNTER = 1,
    QUANTITIES_MOST = QUANTITY_FIRST_COUNTER + COUNTER_EVENTS_MOST,
};

struct alarm_plan {
    int64_t period_ns;
    int64_t counter_period_ns; // the time that a counter's period is scaled to
    struct counter_choice counters;
    enum perf_access access; // PERF_FORBIDDEN also if no perf event is needed
    bool wants_perf_clock;
    bool timers_only, trusts_seccomp;
    // The sampler chooses these two.
    int signal;
    enum cpu_timer_kind timer_kind;
};

// What a thread has used and no sample stands for yet.
struct alarm_remainder {
    int64_t of[QUANTITIES_MOST];
    int64_t planned;   // the time that its next sample was to stand for
    int64_t in_kernel; // time that is known to have been spent there
};

struct counter_alarm {
    int descriptor, kernel_descriptor; // each may be -1, and only the first rings
    int64_t charged, kernel_charged;
    bool has_rung;
};

struct alarms {
    pid_t thread;
    int perf_clock, timer; // each may be -1; with both, the timer looks for time in the kernel
    struct pacer pacer;
    int64_t in_kernel, kernel_ticks;
    int signal;
    struct counter_alarm counters[COUNTER_EVENTS_MOST];
};

// What the process can spare for one more thread.
struct alarm_allowance {
    bool perf_events, timer;
};

struct alarm_sample {
    size_t quantity;
    int64_t amount;
    bool in_kernel;
};

// A plan with no period yet. False if a counter is unknown.
bool alarms_plan(struct alarm_plan *plan, const struct options *options, struct problem *problem);
// A perf clock is wanted only for a period that timers cannot keep.
void alarms_set_period(struct alarm_plan *plan, int64_t period_ns);

// Each of these is given the plan that the alarms were opened with.

// Opens counters that only count, for a thread that is not to be interrupted. `now` is its clock.
void alarms_open_silent(struct alarms *alarms, const struct alarm_plan *plan, pid_t thread, int64_t now,
                        bool may_use_perf);

// The alarms stay stopped. A timer's signal will carry `number`. Any of them can fail to open.
void alarms_open(struct alarms *alarms, const struct alarm_plan *plan, pid_t thread, int number,
                 struct alarm_allowance allowance, const struct alarm_remainder *carried, int64_t now);
void alarms_start(struct alarms *alarms, const struct alarm_plan *plan);
void alarms_close(struct alarms *alarms, const struct alarm_plan *plan);

size_t alarms_descriptors(const struct alarms *alarms, const struct alarm_plan *plan);
// All that the counter has counted, in the kernel and outside it.
struct perf_reading alarms_read_counter(const struct alarms *alarms, size_t index);

// A remainder for a thread that has none to take over. It puts the first sample anywhere in the first period.
struct alarm_remainder alarms_random_remainder(const struct alarm_plan *plan, uint64_t *random);

// The amount of a quantity between two samples.
int64_t alarms_period(const struct alarm_plan *plan, size_t quantity);

// `now` is the thread's clock.
struct alarm_remainder alarms_remainder(const struct alarms *alarms, const struct alarm_plan *plan, int64_t now);

// No later sample will stand for this part of the remainder.
void alarms_write_off(struct alarms *alarms, const struct alarm_plan *plan, const struct alarm_remainder *part);

// In the thread's signal handler. Calls `take` for each sample that is due, and returns the time that those calls took.
int64_t alarms_ring(struct alarms *alarms, const struct alarm_plan *plan, const siginfo_t *info,
                    void (*take)(void *state, struct alarm_sample sample), void *state);

#endif
