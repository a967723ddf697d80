// The starts and ends of threads, with their clocks at those moments, on their way to the sampler.
#ifndef JTALLY_AGENT_COLLECTORS_WAITING_THREAD_EVENTS_H
#define JTALLY_AGENT_COLLECTORS_WAITING_THREAD_EVENTS_H

#include "agent/jvm/java_threads.h"
#include "runtime/waiting/thread_account.h"

struct thread_event {
    pid_t id;
    uint16_t number;
    uintptr_t address; // 0 for an end
    struct clock_reading clocks;
    char name[COUNTERS_NAME_SIZE];
};

// On a JVM thread. The threads that are running count as starting now.
void thread_events_start(JNIEnv *jni);
void thread_events_stop(void);

// Those since the last call, oldest first. The caller frees them.
struct thread_event *thread_events_take(size_t *count);

// Whether some came too fast to be kept.
bool thread_events_were_lost(void);

#endif
