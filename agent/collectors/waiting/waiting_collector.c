// Where threads wait, and why.
#include "agent/base/context.h"
#include "agent/base/log.h"
#include "agent/base/timed_thread.h"
#include "agent/clock/cpu_sampler.h"
#include "agent/clock/scheduler.h"
#include "agent/collectors/collector.h"
#include "agent/collectors/waiting/running_samples.h"
#include "agent/collectors/waiting/thread_events.h"
#include "agent/collectors/waiting/virtual_threads.h"
#include "agent/collectors/waiting/watched_threads.h"
#include "runtime/base/clock.h"
#include "runtime/base/units.h"
#include "runtime/waiting/round_pace.h"

#include <unistd.h>

#define NO_SCHEDULER_FIGURES                                                                                     \
    "This kernel does not say how long threads wait for a processor, so that time is left over, and no part of " \
    "waiting."
#define LOST_THREADS "Threads began and ended faster than jtally could follow, so the waiting of some is missing."

#define SWEEP_NS (2 * UNITS_SECOND)

// The lock guards all that follows, and what contended_locks.h keeps. No thread of the program takes it.
static pthread_mutex_t tally_lock = PTHREAD_MUTEX_INITIALIZER;
static struct method_numbers *methods;
static struct wait_tally *tally;
static struct watched_threads *watched; // NULL between runs
static uint64_t rounds;

static struct timed_thread sampling_thread;

static void *keep_sampling(void *argument) {
    const struct options *options = argument;
    struct round_pace pace = {.period = options->wall_ns};
    uint64_t sweep_due = 0;
    for (uint64_t next = 0; timed_thread_sleep_until(&sampling_thread, next);) {
        uint64_t now = clock_ns(CLOCK_MONOTONIC);
        pthread_mutex_lock(&tally_lock);
        watched_threads_sample(watched);
        rounds++;
        pthread_mutex_unlock(&tally_lock);
        virtual_threads_follow();
        // That lets go of ended threads. The collector of CPU time does it too.
        if (!options->cpu_ns && now >= sweep_due) {
            cpu_sampler_sweep(false);
            sweep_due = now + SWEEP_NS;
        }
        next = now + round_pace_next(&pace, clock_ns(CLOCK_THREAD_CPUTIME_ID));
    }
    return NULL;
}

static bool open_tally(const struct options *options) {
    pthread_mutex_lock(&tally_lock);
    contended_locks_clear();
    rounds = 0;
    tally = wait_tally_new(options, methods);
    watched = tally ? watched_threads_new(tally, methods) : NULL;
    pthread_mutex_unlock(&tally_lock);
    return watched != NULL;
}

static bool start(JNIEnv *jni, const struct options *options, struct problem *problem) {
    if (!stack_walk_prepare(jni, jvm.release, problem))
        return false;
    if (!vm_locks_prepare(jni))
        return problem_set(problem, "jtally cannot read this JVM's locks");
    methods = method_numbers_new();
    if (!methods)
        return problem_set(problem, "out of memory");
    if (!running_samples_open(jni, options, methods, problem))
        return false;
    if (!open_tally(options))
        return problem_set(problem, "out of memory");
    if (scheduler_queued_ns(getpid()) < 0)
        log_note(NO_SCHEDULER_FIGURES);
    thread_events_start(jni);
    virtual_threads_prepare(jni, (struct shared_tally){&tally_lock, tally, methods}, options->wall_ns);
    return timed_thread_start(&sampling_thread, "jtally-wall", keep_sampling, (void *)options) ||
           problem_set(problem, "there is no room for another thread");
}

static void stop(JNIEnv *jni) {
    (void)jni;
    timed_thread_stop(&sampling_thread);
    virtual_threads_stop();
    thread_events_stop();
    pthread_mutex_lock(&tally_lock);
    running_samples_close();
    watched_threads_free(watched);
    wait_tally_free(tally);
    method_numbers_free(methods);
    watched = NULL;
    tally = NULL;
    methods = NULL;
    pthread_mutex_unlock(&tally_lock);
}

static bool add_tables(const struct options *options, struct snapshot *into) {
    static const struct measure period = {WAITING_FACT_PERIOD, "Sampling period", .unit = MEASURE_NANOSECONDS,
                                          .kind = MEASURE_SETTING};
    static const struct measure samples = {"rounds", "Samples of each thread", .unit = MEASURE_COUNT};
    watched_threads_settle(watched);
    struct measure_table *table = wait_tally_describe(tally, into);
    return table && measure_table_add_fact(table, &period, options->wall_ns, NULL) &&
           measure_table_add_fact(table, &samples, rounds, NULL) &&
           (!thread_events_were_lost() || snapshot_add_note(into, LOST_THREADS));
}

static bool describe(const struct options *options, struct snapshot *into) {
    pthread_mutex_lock(&tally_lock);
    bool whole = !watched || add_tables(options, into);
    pthread_mutex_unlock(&tally_lock);
    return whole;
}

const struct collector waiting_collector = {
    .option = "wall",
    .needs_jit_positions = true,
    .failure_note = "Waiting is not sampled",
    .start = start,
    .stop = stop,
    .snapshot = describe,
};
