#include "agent/collectors/stacks/intervals.h"

#include "runtime/base/clock.h"
#include "runtime/sampling/sample_budget.h"

#include <pthread.h>
#include <stdatomic.h>

static void (*_Atomic tell)(uint64_t interval);
static _Atomic uint64_t current;
// By thread, and 0 for the JVM's default. It outlasts a run, as a thread's next sample does.
static _Atomic uint32_t drawn_with[JAVA_THREADS_MOST];

// Guards the rest. No JVMTI call is made under it.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct sample_budget budget;
static double interval_sum, square_sum;

void intervals_start(uint64_t first, void (*tell_jvm)(uint64_t interval)) {
    pthread_mutex_lock(&lock);
    budget = (struct sample_budget){.interval = first, .since_ns = clock_ns(CLOCK_MONOTONIC)};
    interval_sum = square_sum = 0;
    pthread_mutex_unlock(&lock);
    current = first;
    tell = tell_jvm;
}

void intervals_add_thread(const struct java_thread *thread) {
    drawn_with[thread->number] = (uint32_t)current;
}

uint64_t intervals_take_sample(void) {
    const struct java_thread *thread = java_threads_current();
    uint64_t now = current, drawn = thread ? atomic_exchange(&drawn_with[thread->number], (uint32_t)now) : now;
    void (*tell_jvm)(uint64_t) = tell;
    if (!tell_jvm)
        return now;
    drawn = drawn ? drawn : INTERVALS_JVM_DEFAULT;
    pthread_mutex_lock(&lock);
    interval_sum += (double)drawn;
    square_sum += (double)drawn * (double)drawn;
    uint64_t next = sample_budget_spend(&budget, drawn, clock_ns(CLOCK_MONOTONIC));
    bool has_changed = atomic_exchange(&current, next) != next;
    pthread_mutex_unlock(&lock);
    if (has_changed)
        tell_jvm(next);
    return drawn;
}

uint64_t intervals_current(void) {
    return current;
}

uint64_t intervals_typical(void) {
    pthread_mutex_lock(&lock);
    uint64_t typical = interval_sum > 0 ? (uint64_t)(square_sum / interval_sum) : current;
    pthread_mutex_unlock(&lock);
    return typical;
}
