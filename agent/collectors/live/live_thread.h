// The thread that follows the objects which probes have taken. It alone changes the live set.
#ifndef JTALLY_AGENT_COLLECTORS_LIVE_LIVE_THREAD_H
#define JTALLY_AGENT_COLLECTORS_LIVE_LIVE_THREAD_H

#include "runtime/base/problem.h"
#include "runtime/survival/live_set.h"

#include <jni.h>

// Makes the thread, which joins the JVM as a daemon.
bool live_thread_prepare(JNIEnv *jni, struct problem *problem);
// Once the ledger is open, and until just before it closes. Stopping also ends the thread.
void live_thread_start(void);
void live_thread_stop(void);

struct live_thread_view {
    const struct live_set *live_set;
    uint64_t origin_us; // the wall clock at the live set's second 0
    uint64_t heap_limit;
    bool stale; // the thread did not catch up in time
};

// For any thread. Lets the thread catch up, and then holds it back while `read` runs. Returns what that does, or true
// if there is no thread.
bool live_thread_read(bool (*read)(const struct live_thread_view *view, void *context), void *context);

// Runs the task on that thread, where it may use the samples' handles. False if there is no thread.
// For one thread at a time.
bool live_thread_send(void (*task)(JNIEnv *jni, const struct live_set *live_set, void *context), void *context);

#endif
