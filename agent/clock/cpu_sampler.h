// Follows every thread of the process, and accounts for all the CPU time and counted events of each.
//
// Java threads are interrupted for samples. The JVM's own threads and those of native libraries have no Java stack, so
// their clocks and counters are only read. This knows nothing of stacks: a listener says what a sample is for.
#ifndef JTALLY_AGENT_CLOCK_CPU_SAMPLER_H
#define JTALLY_AGENT_CLOCK_CPU_SAMPLER_H

#include "agent/clock/alarms.h"

// What the listener wants to know of a Java thread when it is sampled.
struct thread_identity {
    pid_t id;
    uintptr_t vm_thread;
    const char *name; // must last until cpu_sampler_stop; may be NULL
};

enum unsampled_reason {
    UNSAMPLED_NOT_JAVA,
    UNSAMPLED_STARTING,  // a Java thread, before the JVM announced it
    UNSAMPLED_IN_KERNEL, // no tick found it there
    UNSAMPLED_NO_SIGNAL, // it has no alarm, or blocks the signal
};

struct thread_listener {
    // In the thread's signal handler, with the handler's third argument.
    void (*sample)(const struct thread_identity *thread, struct alarm_sample sample, const void *context);
    // For what no sample will stand for. On any thread, under the lock of this module.
    void (*unsampled)(const struct thread_identity *thread, enum unsampled_reason reason, size_t quantity,
                      int64_t amount);
};

struct thread_totals {
    int64_t of[QUANTITIES_MOST]; // by the threads' own clocks and counters, ended threads included
    uint64_t with_perf, with_timer, with_nothing, without_counters; // Java threads so far
    bool took_turns;                                                // some counter has not run the whole time
    bool lost_signal; // something else has taken the last free signal, and sampling has ended
    bool gave_back_descriptors;
    bool timers_miss_kernel;
};

// Counts from now.
bool cpu_sampler_start(const struct alarm_plan *plan, const struct thread_listener *listener, struct problem *problem);
void cpu_sampler_stop(void);

// Any thread may call the rest at any time. Between runs they do nothing.

// `is_new` means that the calling thread is announcing its own start.
void cpu_sampler_add(struct thread_identity thread, bool is_new);

// On the Java thread itself.
void cpu_sampler_ending(void);

// Finds new threads and ended ones, and tells the listener what has gone unsampled since the last call.
void cpu_sampler_sweep(void);

struct thread_totals cpu_sampler_totals(void);

// The time that the listener's samples have taken since the last call. No sample stands for it.
int64_t cpu_sampler_take_sampling_time(void);

#endif
