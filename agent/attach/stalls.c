// HotSpot adds the length of each safepoint to a counter as that ends. So the largest step that a thread sees in the
// counter, if it looks often, is the longest pause.
#include "agent/attach/stalls.h"

#include "agent/base/timed_thread.h"
#include "agent/jvm/perf_counters.h"
#include "runtime/base/clock.h"
#include "runtime/base/units.h"

#include <stddef.h>

static struct timed_thread watcher;
static const volatile int64_t *safepoint_ns; // the JVM's ticks, which on Linux are nanoseconds
static int64_t latest_reading;
static uint64_t start, longest_step, longest_wait;

static void read_counter(void) {
    int64_t reading = *safepoint_ns;
    if ((uint64_t)(reading - latest_reading) > longest_step)
        longest_step = (uint64_t)(reading - latest_reading);
    latest_reading = reading;
}

static void *watch(void *unused) {
    while (timed_thread_sleep_until(&watcher, clock_ns(CLOCK_MONOTONIC) + UNITS_MILLISECOND))
        read_counter();
    read_counter();
    return unused;
}

void stalls_begin(void) {
    start = clock_ns(CLOCK_MONOTONIC);
    longest_step = longest_wait = 0;
    safepoint_ns = perf_counters_find("sun.rt.safepointTime");
    if (safepoint_ns) {
        latest_reading = *safepoint_ns;
        timed_thread_start(&watcher, "jtally-stalls", watch, NULL);
    }
}

void stalls_note_wait(uint64_t ns) {
    if (ns > longest_wait)
        longest_wait = ns;
}

static uint64_t rounded_up(uint64_t ns) {
    return (ns + UNITS_MILLISECOND - 1) / UNITS_MILLISECOND;
}

struct attach_times stalls_end(void) {
    bool watched = watcher.running;
    timed_thread_stop(&watcher);
    return (struct attach_times){.whole_ms = rounded_up(clock_ns(CLOCK_MONOTONIC) - start),
                                 .longest_pause_ms = rounded_up(watched ? longest_step : longest_wait)};
}
