// CPU time and perf counters by stack.
//
// clock/ decides when a thread is sampled and what the sample weighs, agent/jvm/walk reads its stack, and the files
// here queue the samples, name them and add them up on a thread of their own.
#include "agent/base/context.h"
#include "agent/base/log.h"
#include "agent/base/timed_thread.h"
#include "agent/collectors/collector.h"
#include "agent/collectors/cpu/cpu_facts.h"
#include "agent/collectors/cpu/cpu_tally.h"
#include "agent/collectors/cpu/sample_capture.h"
#include "agent/frames/code_names.h"
#include "agent/jvm/java_threads.h"
#include "agent/jvm/jit_positions.h"
#include "runtime/base/clock.h"
#include "runtime/base/units.h"

#include <string.h>

#define COARSE_POSITIONS                                                                                             \
    "Code that was compiled before the attach has coarser positions, so its CPU time can show on a nearby line, or " \
    "in the method that it was inlined into."

#define LONGEST_PAUSE_NS (100 * UNITS_MILLISECOND)
#define SHORTEST_PAUSE_NS UNITS_MILLISECOND
#define RAREST_SWEEP_NS UNITS_SECOND

enum {
    PERIODS_PER_PAUSE = 100,
    // With many threads, sweeps and readings become rarer, so that each takes no more than one part in this many.
    SWEEP_COST_SHARE = 200,
    READING_COST_SHARE = 20,
    SMALLEST_QUEUE = 1 << 20,
    LARGEST_QUEUE = 32 << 20,
    QUEUE_PER_PROCESSOR = 512 << 10,
};

// The lock guards `tally`, which is NULL between runs. No thread of the program takes it.
static pthread_mutex_t tally_lock = PTHREAD_MUTEX_INITIALIZER;
static struct cpu_tally *tally;
static struct timed_thread tallying_thread;
static uint64_t pause_ns, reading_period_ns;
static pid_t first_service; // the first thread that the JVM started to run Java code

static uint64_t within(uint64_t value, uint64_t least, uint64_t most) {
    return value < least ? least : value > most ? most : value;
}

static void sweep(struct cpu_tally *unused) {
    (void)unused;
    cpu_sampler_sweep(false);
}

// Does the job if its time has come, and sets its next time.
static void take_turn(void (*job)(struct cpu_tally *), uint64_t *due, uint64_t period, uint64_t cost_share) {
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    if (now < *due)
        return;
    uint64_t before = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    job(tally);
    uint64_t affordable = cost_share * (clock_ns(CLOCK_THREAD_CPUTIME_ID) - before);
    *due = now + within(affordable, period, period > RAREST_SWEEP_NS ? period : RAREST_SWEEP_NS);
}

static void *keep_tally(void *unused) {
    uint64_t sweep_due = 0;
    uint64_t reading_due = reading_period_ns ? 0 : UINT64_MAX;
    for (uint64_t next = 0; timed_thread_sleep_until(&tallying_thread, next < reading_due ? next : reading_due);) {
        next = clock_ns(CLOCK_MONOTONIC) + pause_ns;
        pthread_mutex_lock(&tally_lock);
        take_turn(cpu_tally_read_counters, &reading_due, reading_period_ns, READING_COST_SHARE);
        take_turn(sweep, &sweep_due, LONGEST_PAUSE_NS, SWEEP_COST_SHARE);
        cpu_tally_drain(tally);
        pthread_mutex_unlock(&tally_lock);
    }
    return unused;
}

static size_t queue_size(void) {
    size_t size = SMALLEST_QUEUE;
    while (size < LARGEST_QUEUE && size < cpu_facts_processors() * QUEUE_PER_PROCESSOR)
        size *= 2;
    return size;
}

static void choose_pace(const struct options *options) {
    pause_ns = within(options->cpu_ns * PERIODS_PER_PAUSE, SHORTEST_PAUSE_NS, LONGEST_PAUSE_NS);
    reading_period_ns =
        options->timeline_ns ? within(options->timeline_ns, SHORTEST_PAUSE_NS, UINT64_MAX) : LONGEST_PAUSE_NS;
    if (options->counters.count == 0)
        reading_period_ns = 0;
}

static void find_first_service(JNIEnv *jni, jobject object, const struct java_thread *thread, bool is_new) {
    (void)is_new;
    char name[COUNTERS_NAME_SIZE];
    java_threads_name(jni, object, name);
    if (!first_service && strcmp(name, "Reference Handler") == 0)
        first_service = thread->id;
}

static bool start(JNIEnv *jni, const struct options *options, struct problem *problem) {
    struct counter_choice counters;
    if (!counter_events_choose(&options->counters, &counters, problem))
        return false;
    code_names_start();
    if (jvm.release == 8)
        java_threads_visit(jni, find_first_service);
    pthread_mutex_lock(&tally_lock);
    tally = sample_capture_open(queue_size()) ? cpu_tally_new(options, &counters, first_service) : NULL;
    pthread_mutex_unlock(&tally_lock);
    if (!tally)
        return problem_set(problem, "out of memory");
    if (!cpu_sampler_subscribe(jni, options, &sample_capture_subscriber, options->cpu_ns, problem))
        return false;
    choose_pace(options);
    // To insert probes has the JVM compile everything again. To discard its code only for better positions would slow
    // the program down for longer than many recordings last.
    if (jvm.attached && (!options->allocations || options->count != COUNT_OBJECTS) &&
        !jit_positions_were_always_recorded())
        log_note(COARSE_POSITIONS);
    return timed_thread_start(&tallying_thread, "jtally-cpu", keep_tally, NULL) ||
           problem_set(problem, "there is no room for another thread");
}

static void stop(JNIEnv *jni) {
    (void)jni;
    timed_thread_stop(&tallying_thread);
    code_names_stop();
    pthread_mutex_lock(&tally_lock);
    cpu_sampler_unsubscribe(&sample_capture_subscriber);
    cpu_tally_free(tally);
    tally = NULL;
    sample_capture_close();
    pthread_mutex_unlock(&tally_lock);
}

static bool describe(const struct options *options, struct snapshot *into) {
    (void)options;
    pthread_mutex_lock(&tally_lock);
    bool whole = !tally || cpu_tally_describe(tally, into);
    pthread_mutex_unlock(&tally_lock);
    return whole;
}

static bool check(const struct options *options, struct problem *problem) {
    struct counter_choice choice;
    bool possible = counter_events_choose(&options->counters, &choice, problem);
    if (possible && choice.count && !options->cpu_perf && perf_event_is_filtered())
        return problem_set(problem, "counters: this process is under a seccomp filter, which might end it for using "
                                    "perf events. If the filter allows perf_event_open, add +cpu.perf");
    for (size_t i = 0; possible && i < choice.count; i++)
        possible = perf_event_check(choice.events[i], problem);
    return possible;
}

const struct collector cpu_collector = {
    .option = "cpu",
    .needs_jit_positions = true,
    .failure_note = "There are no CPU samples",
    .check = check,
    .start = start,
    .stop = stop,
    .snapshot = describe,
};
