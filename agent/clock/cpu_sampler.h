// Follows every thread of the process, and accounts for all the CPU time and counted events of each.
//
// Java threads are interrupted for samples. The JVM's own threads and those of native libraries have no Java stack, so
// their clocks and counters are only read. This knows nothing of stacks: its subscribers say what a sample is for.
#ifndef JTALLY_AGENT_CLOCK_CPU_SAMPLER_H
#define JTALLY_AGENT_CLOCK_CPU_SAMPLER_H

#include "agent/clock/alarms.h"

#include <jni.h>

// What a subscriber wants to know of a Java thread when it is sampled.
struct thread_identity {
    pid_t id;
    uintptr_t vm_thread;
    const char *name; // NULL for a thread that has never been a Java thread, and empty without +threads
};

enum unsampled_reason {
    UNSAMPLED_NOT_JAVA,
    UNSAMPLED_UNSEEN,    // of threads that began and ended between two sweeps
    UNSAMPLED_STARTING,  // a Java thread, before the JVM announced it
    UNSAMPLED_IN_KERNEL, // no tick found it there
    UNSAMPLED_NO_SIGNAL, // it has no alarm, or blocks the signal
};

struct sampler_subscriber {
    // In the thread's signal handler, with the handler's third argument.
    void (*sample)(const struct thread_identity *thread, struct alarm_sample sample, const void *context);
    // For what no sample will stand for. On any thread, under the lock of this module. May be NULL.
    void (*unsampled)(const struct thread_identity *thread, enum unsampled_reason reason, size_t quantity,
                      int64_t amount);
};

struct thread_totals {
    struct alarm_plan plan;
    int64_t of[QUANTITIES_MOST]; // by the threads' own clocks and counters, ended threads included
    uint64_t with_perf, with_timer, with_nothing, without_counters; // Java threads so far
    bool took_turns;                                                // some counter has not run the whole time
    bool lost_signal; // something else has taken the last free signal, and sampling has ended
    bool gave_back_descriptors;
};

// On a JVM thread. The sampler runs at the shortest period of its subscribers, and each hears about one sample in its
// own, which then stands for the others. The totals count from the first subscription. Threads' names last until the
// last one ends.
bool cpu_sampler_subscribe(JNIEnv *jni, const struct options *options, const struct sampler_subscriber *subscriber,
                           uint64_t period_ns, struct problem *problem);

// Any thread may call the rest at any time. Without subscribers they do nothing.

// Returns once the subscriber will not be called again.
void cpu_sampler_unsubscribe(const struct sampler_subscriber *subscriber);
// Finds new threads and ended ones, and tells the subscribers what has gone unsampled since the last call. For a
// report, that includes time in the kernel which is still waiting for a stack.
void cpu_sampler_sweep(bool for_report);
struct thread_totals cpu_sampler_totals(void);

// The time that the subscribers' samples have taken since the last call. No sample stands for it.
int64_t cpu_sampler_take_sampling_time(void);

#endif
