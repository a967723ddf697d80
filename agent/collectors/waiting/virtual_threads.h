// Samples where virtual threads wait while they have no carrier. A mounted one is seen on its carrier's stack.
//
// This takes a thread that the JVM knows, which is started only once the program has made a virtual thread.
#ifndef JTALLY_AGENT_COLLECTORS_WAITING_VIRTUAL_THREADS_H
#define JTALLY_AGENT_COLLECTORS_WAITING_VIRTUAL_THREADS_H

#include "agent/collectors/waiting/wait_tally.h"

#include <pthread.h>

struct shared_tally {
    pthread_mutex_t *lock;
    struct wait_tally *tally;
    struct method_numbers *methods;
};

// On a JVM thread.
void virtual_threads_prepare(JNIEnv *jni, struct shared_tally shared, uint64_t period_ns);

// Starts the sampling once there is something to sample. For one thread at a time, and without the lock.
void virtual_threads_follow(void);
void virtual_threads_stop(void);

#endif
