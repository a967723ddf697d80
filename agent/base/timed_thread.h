// A thread of the agent's that sleeps between turns, and can be stopped in its sleep.
#ifndef JTALLY_AGENT_BASE_TIMED_THREAD_H
#define JTALLY_AGENT_BASE_TIMED_THREAD_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

// Starts out zeroed. One thread at a time may start or stop it.
struct timed_thread {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t woken;
    atomic_bool running;
};

// As native_thread_start.
bool timed_thread_start(struct timed_thread *timed, const char *name, void *(*run)(void *), void *argument);

// For the thread itself. `moment` is in nanoseconds on CLOCK_MONOTONIC. False once the thread should end.
bool timed_thread_sleep_until(struct timed_thread *timed, uint64_t moment);

// Waits for it to end, if it runs.
void timed_thread_stop(struct timed_thread *timed);

#endif
