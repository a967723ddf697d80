#include "agent/shell/dumper.h"

#include "agent/native_thread.h"
#include "runtime/clock.h"
#include "runtime/units.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t woken;
static pthread_t thread;
static bool running;

// False once the thread should end.
static bool sleep_until(uint64_t moment) {
    struct timespec deadline = {.tv_sec = (time_t)(moment / UNITS_SECOND), .tv_nsec = (long)(moment % UNITS_SECOND)};
    pthread_mutex_lock(&lock);
    while (running && pthread_cond_timedwait(&woken, &lock, &deadline) == 0)
        continue;
    bool carry_on = running;
    pthread_mutex_unlock(&lock);
    return carry_on;
}

static void *write_periodically(void *argument) {
    struct reports *reports = argument;
    uint64_t interval = reports->paths.options->interval_ns;
    for (uint64_t due = clock_ns(CLOCK_MONOTONIC) + interval; sleep_until(due);) {
        struct problem logged;
        reports_write(reports, &logged);
        // The beat is kept, and turns that a slow report overran are skipped.
        due += ((clock_ns(CLOCK_MONOTONIC) - due) / interval + 1) * interval;
    }
    return NULL;
}

bool dumper_start(struct reports *reports) {
    if (!reports->paths.options->interval_ns)
        return true;
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&woken, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_lock(&lock);
    bool started = running = native_thread_start(&thread, "jtally-dumper", write_periodically, reports);
    pthread_mutex_unlock(&lock);
    return started;
}

void dumper_stop(void) {
    if (!running)
        return;
    pthread_mutex_lock(&lock);
    running = false;
    pthread_cond_signal(&woken);
    pthread_mutex_unlock(&lock);
    pthread_join(thread, NULL);
    pthread_cond_destroy(&woken);
}
