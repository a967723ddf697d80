#include "agent/control/dumper.h"

#include "agent/base/timed_thread.h"
#include "runtime/base/clock.h"

static struct timed_thread thread;

static void *write_periodically(void *argument) {
    struct reports *reports = argument;
    uint64_t interval = reports->paths.options->interval_ns;
    for (uint64_t due = clock_ns(CLOCK_MONOTONIC) + interval; timed_thread_sleep_until(&thread, due);) {
        struct problem logged;
        reports_write(reports, DUMP_PERIODIC, &logged);
        // Stay on the original schedule, and skip the times that a slow report has overrun.
        due += ((clock_ns(CLOCK_MONOTONIC) - due) / interval + 1) * interval;
    }
    return NULL;
}

bool dumper_start(struct reports *reports) {
    return !reports->paths.options->interval_ns ||
           timed_thread_start(&thread, "jtally-dumper", write_periodically, reports);
}

void dumper_stop(void) {
    timed_thread_stop(&thread);
}
