// The thread that reads the counters every period and records the timeline. The program never waits for it.
#include "agent/base/context.h"
#include "agent/base/log.h"
#include "agent/base/timed_thread.h"
#include "agent/collectors/collector.h"
#include "agent/collectors/timeline/pauses.h"
#include "agent/collectors/timeline/sampled_gains.h"
#include "runtime/base/clock.h"
#include "runtime/base/units.h"
#include "runtime/counting/ledger.h"
#include "runtime/counting/marks.h"
#include "runtime/sampling/pace.h"

#include <sys/prctl.h>

// Falling asleep and waking take about this long, so for a shorter period the observer spins.
#define SHORTEST_SLEEP (50 * UNITS_MICROSECOND)
// The counters of ended threads are freed only when the ledger drains them, so a long period drains in between its
// readings.
#define LONGEST_SLEEP (20 * UNITS_MILLISECOND)
// With no marks a reading takes longer the more threads there are. It is followed by a rest this many times as long.
#define REST_WITHOUT_MARKS 20

// The ledger's lock guards `timeline`.
static struct observer {
    struct timeline *timeline;
    uint64_t origin, period;
    struct timed_thread thread;
} observer;

// The clock of System.nanoTime.
static uint64_t steady_clock(void) {
    return clock_ns(CLOCK_MONOTONIC);
}

static uint64_t elapsed(void) {
    return steady_clock() - observer.origin;
}

static void record_gain(void *timeline, const struct row *row, const char *thread, struct totals gain) {
    timeline_add(timeline, snapshot_location(&row->key), thread, gain);
}

// False once it is time to stop.
static bool wait_until(uint64_t time) {
    if (observer.period < SHORTEST_SLEEP) {
        while (elapsed() < time) {
        }
        return observer.thread.running;
    }
    return timed_thread_sleep_until(&observer.thread, observer.origin + time);
}

// The gains of a reading that is not trusted stay in the open slice, and so carry into the next.
static void take_reading(struct pace *pace) {
    ledger_lock();
    uint64_t before = elapsed();
    ledger_drain_active((uint32_t)(before / UNITS_MILLISECOND));
    sampled_gains_drain(observer.timeline);
    uint64_t after = elapsed();

    struct timeline_clock clock = *timeline_clock(observer.timeline);
    clock.readings++;
    if (pace_judge(pace, before, after) && timeline_close_slice(observer.timeline, pace->last_trusted, NULL))
        clock.observed = pace->last_trusted;
    else
        clock.merged_readings++;
    timeline_set_clock(observer.timeline, clock);
    pauses_drain(observer.timeline, observer.origin);
    ledger_unlock();
}

static bool wait_for_reading(uint64_t time) {
    for (uint64_t now = elapsed(); now + 2 * LONGEST_SLEEP < time && wait_until(now + LONGEST_SLEEP); now = elapsed()) {
        ledger_lock();
        ledger_drain_active((uint32_t)(elapsed() / UNITS_MILLISECOND));
        pauses_drain(observer.timeline, observer.origin);
        ledger_unlock();
    }
    return wait_until(time);
}

static void *observe(void *unused) {
    prctl(PR_SET_TIMERSLACK, 1UL); // by default, the kernel may wake this thread 50 microseconds late
    struct pace pace = {.period = observer.period,
                        .rest = observer.period < MARKS_NEEDED_BELOW_NS ? 0 : REST_WITHOUT_MARKS};
    while (wait_for_reading(pace_next(&pace, elapsed())))
        take_reading(&pace);
    return unused;
}

static void stop(JNIEnv *jni) {
    (void)jni;
    if (observer.thread.running) {
        timed_thread_stop(&observer.thread);
        pauses_stop();
    }
    ledger_listen(NULL);
    ledger_lock();
    sampled_gains_stop();
    timeline_free(observer.timeline);
    observer = (struct observer){0};
    ledger_unlock();
}

static bool start(JNIEnv *jni, const struct options *options, struct problem *problem) {
    (void)jni;
    uint64_t period_ns = options->timeline_ns;
    observer.period = period_ns < TIMELINE_MAX_TIME ? period_ns : TIMELINE_MAX_TIME;
    if (options->count == COUNT_SAMPLES)
        sampled_gains_start();
    observer.origin = steady_clock();
    observer.timeline = timeline_new(clock_ns(CLOCK_REALTIME), observer.period);
    if (observer.timeline)
        ledger_listen(&(struct ledger_listener){record_gain, observer.timeline});
    if (!observer.timeline || !timed_thread_start(&observer.thread, "jtally-observer", observe, NULL))
        return problem_set(problem, "there was no room for its thread or its memory");
    if (!pauses_start())
        log_note("The timeline shows no pauses: this JVM does not report them.");
    return true;
}

static bool copy_timeline(struct snapshot *into) {
    // A dump's reading is slow, so it ends a slice of the copy alone, and is no peak.
    struct timeline_peak none = {timeline_end(observer.timeline), elapsed() + 1, 0};
    sampled_gains_drain(observer.timeline);
    pauses_drain(observer.timeline, observer.origin);
    into->timeline = timeline_copy(observer.timeline);
    return into->timeline && timeline_close_slice(into->timeline, none.end, &none);
}

const struct collector timeline_collector = {
    .option = "timeline",
    .needs_counts = true,
    .failure_note = "There is no timeline",
    .start = start,
    .stop = stop,
    .read_ledger = copy_timeline,
};
