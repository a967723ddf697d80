// The stacks of threads that are running, which only their own signal handlers can walk. They say where a thread was
// when it lost its processor, and what the holder of a lock is doing. A CPU sample is walked only if it is wanted.
#ifndef JTALLY_AGENT_COLLECTORS_WAITING_RUNNING_SAMPLES_H
#define JTALLY_AGENT_COLLECTORS_WAITING_RUNNING_SAMPLES_H

#include "agent/collectors/waiting/contended_locks.h"

struct running_sample {
    pid_t thread;
    lock_set held;
    struct wait_sample sample;
};

// On a JVM thread. Close it whatever the result.
bool running_samples_open(JNIEnv *jni, const struct options *options, struct method_numbers *methods,
                          struct problem *problem);
void running_samples_close(void);

// Asks for the next sample of the thread with this number in the registry.
void running_samples_want(size_t number);

// For one thread at a time. False if none is ready.
bool running_samples_next(struct running_sample *sample);

#endif
