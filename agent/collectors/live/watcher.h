// The thread that follows the objects which probes have taken. It alone changes the survey.
#ifndef JTALLY_AGENT_COLLECTORS_LIVE_WATCHER_H
#define JTALLY_AGENT_COLLECTORS_LIVE_WATCHER_H

#include "runtime/survival/survey.h"

#include <jni.h>

// Makes the thread, which joins the JVM as a daemon. NULL, or why it cannot work.
const char *watcher_prepare(JNIEnv *jni);
// Once the ledger is open, and until just before it closes. Stopping also ends the thread.
void watcher_start(void);
void watcher_stop(void);

struct watcher_view {
    const struct survey *survey;
    uint64_t origin_us; // the wall clock at the survey's second 0
    uint64_t heap_limit;
    bool stale; // the thread did not catch up in time
};

// For any thread. Lets the watcher catch up, and then holds it back while `read` runs. Returns what that does, or true
// if there is no watcher.
bool watcher_read(bool (*read)(const struct watcher_view *view, void *context), void *context);

// Runs the errand on the watcher's thread, where it may use the specimens' handles. False if there is no watcher.
// For one thread at a time.
bool watcher_send(void (*errand)(JNIEnv *jni, const struct survey *survey, void *context), void *context);

#endif
