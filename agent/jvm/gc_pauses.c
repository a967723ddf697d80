#include "agent/jvm/gc_pauses.h"

#include "agent/base/context.h"
#include "runtime/base/clock.h"

#include <stdatomic.h>

enum {
    MOST_LISTENERS = 8
};

static jvmtiEnv *environment;
static gc_pause_listener *_Atomic listeners[MOST_LISTENERS];
static _Atomic uint64_t began;

static void JNICALL on_start(jvmtiEnv *jvmti) {
    (void)jvmti;
    began = clock_ns(CLOCK_MONOTONIC);
}

static void JNICALL on_finish(jvmtiEnv *jvmti) {
    (void)jvmti;
    uint64_t start = atomic_exchange(&began, 0);
    uint64_t end = clock_ns(CLOCK_MONOTONIC);
    for (size_t i = 0; i < MOST_LISTENERS; i++) {
        gc_pause_listener *listener = listeners[i];
        if (listener)
            listener(start ? start : end, end);
    }
}

static bool switch_events(bool on) {
    return environment && jvm_switch_event(environment, JVMTI_EVENT_GARBAGE_COLLECTION_FINISH, on) &&
           jvm_switch_event(environment, JVMTI_EVENT_GARBAGE_COLLECTION_START, on);
}

bool gc_pauses_listen(gc_pause_listener *listener) {
    if (!environment)
        environment = jvm_new_environment(
            &(jvmtiCapabilities){.can_generate_garbage_collection_events = 1},
            &(jvmtiEventCallbacks){.GarbageCollectionStart = on_start, .GarbageCollectionFinish = on_finish});
    gc_pauses_unlisten(listener);
    for (size_t i = 0; i < MOST_LISTENERS; i++) {
        if (listeners[i] == NULL) {
            listeners[i] = listener;
            return switch_events(true);
        }
    }
    return false;
}

void gc_pauses_unlisten(gc_pause_listener *listener) {
    bool is_heard = false;
    for (size_t i = 0; i < MOST_LISTENERS; i++) {
        if (listeners[i] == listener)
            listeners[i] = NULL;
        is_heard |= listeners[i] != NULL;
    }
    if (!is_heard) {
        switch_events(false);
        began = 0;
    }
}
