#include "agent/collectors/causal/shorter_pauses.h"

#include "agent/base/context.h"
#include "agent/collectors/causal/delayed_threads.h"
#include "runtime/base/clock.h"

static jvmtiEnv *environment;
static _Atomic uint64_t began, total_ns;
static _Atomic unsigned selected_percent;

static void JNICALL on_pause_start(jvmtiEnv *jvmti) {
    (void)jvmti;
    began = clock_ns(CLOCK_MONOTONIC);
}

// A thread that the pause held up has paid by that alone. One that slept or waited through it has not.
static void JNICALL on_pause_end(jvmtiEnv *jvmti) {
    (void)jvmti;
    uint64_t start = atomic_exchange(&began, 0);
    uint64_t paused = start ? clock_ns(CLOCK_MONOTONIC) - start : 0;
    int64_t removed = (int64_t)(paused * selected_percent / 100);
    total_ns += paused;
    struct delayed_thread *thread;
    for (size_t i = 0; removed && (thread = delayed_threads_at(i)); i++)
        if (!thread->waiting)
            delays_credit(&thread->account, removed);
    delays_charge_all(removed);
}

static bool listen_to_pauses(bool on) {
    return environment && jvm_switch_event(environment, JVMTI_EVENT_GARBAGE_COLLECTION_START, on) &&
           jvm_switch_event(environment, JVMTI_EVENT_GARBAGE_COLLECTION_FINISH, on);
}

bool shorter_pauses_start(void) {
    if (!environment)
        environment = jvm_new_environment(
            &(jvmtiCapabilities){.can_generate_garbage_collection_events = 1},
            &(jvmtiEventCallbacks){.GarbageCollectionStart = on_pause_start, .GarbageCollectionFinish = on_pause_end});
    began = 0;
    return listen_to_pauses(true);
}

void shorter_pauses_stop(void) {
    listen_to_pauses(false);
}

void shorter_pauses_select(unsigned percent) {
    selected_percent = percent;
}

uint64_t shorter_pauses_total_ns(void) {
    return total_ns;
}
