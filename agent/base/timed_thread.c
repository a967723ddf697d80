#include "agent/base/timed_thread.h"

#include "agent/base/native_thread.h"
#include "runtime/base/units.h"

static void destroy(struct timed_thread *timed) {
    pthread_cond_destroy(&timed->woken);
    pthread_mutex_destroy(&timed->lock);
}

bool timed_thread_start(struct timed_thread *timed, const char *name, void *(*run)(void *), void *argument) {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&timed->woken, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&timed->lock, NULL);
    timed->running = true;
    if (native_thread_start(&timed->thread, name, run, argument))
        return true;
    timed->running = false;
    destroy(timed);
    return false;
}

bool timed_thread_sleep_until(struct timed_thread *timed, uint64_t moment) {
    struct timespec deadline = {.tv_sec = (time_t)(moment / UNITS_SECOND), .tv_nsec = (long)(moment % UNITS_SECOND)};
    pthread_mutex_lock(&timed->lock);
    while (timed->running && pthread_cond_timedwait(&timed->woken, &timed->lock, &deadline) == 0)
        continue;
    pthread_mutex_unlock(&timed->lock);
    return timed->running;
}

void timed_thread_stop(struct timed_thread *timed) {
    if (!timed->running)
        return;
    pthread_mutex_lock(&timed->lock);
    timed->running = false;
    pthread_cond_signal(&timed->woken);
    pthread_mutex_unlock(&timed->lock);
    pthread_join(timed->thread, NULL);
    destroy(timed);
}
