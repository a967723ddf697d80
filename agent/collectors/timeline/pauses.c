// The callbacks run while the world is stopped, so they only read the clock and fill a ring.
#include "agent/collectors/timeline/pauses.h"

#include <jvmti.h>
#include <stdatomic.h>

enum {
    RING_SIZE = 1024
};

static jvmtiEnv *jvmti; // made once, and kept from one attach to the next
static uint64_t (*_Atomic read_clock)(void);
static _Atomic uint64_t current_start;
static struct timeline_pause waiting; // grows while the ring is full
static struct timeline_pause ring[RING_SIZE];
static _Atomic size_t written, taken;

static void JNICALL pause_started(jvmtiEnv *environment) {
    (void)environment;
    current_start = read_clock();
}

static void JNICALL pause_ended(jvmtiEnv *environment) {
    (void)environment;
    uint64_t start = atomic_exchange(&current_start, 0), end = read_clock();
    if (start == 0)
        return;
    waiting.start = waiting.count++ ? waiting.start : start;
    waiting.end = end;
    waiting.paused += end - start;
    waiting.longest = end - start > waiting.longest ? end - start : waiting.longest;
    if (written - taken < RING_SIZE) {
        ring[written % RING_SIZE] = waiting;
        written++;
        waiting = (struct timeline_pause){0};
    }
}

static bool set_events(jvmtiEventMode mode) {
    return (*jvmti)->SetEventNotificationMode(jvmti, mode, JVMTI_EVENT_GARBAGE_COLLECTION_FINISH, NULL) == 0 &&
           (*jvmti)->SetEventNotificationMode(jvmti, mode, JVMTI_EVENT_GARBAGE_COLLECTION_START, NULL) == 0;
}

bool pauses_start(JavaVM *vm, uint64_t (*clock)(void)) {
    jvmtiCapabilities wanted = {.can_generate_garbage_collection_events = 1};
    jvmtiEventCallbacks callbacks = {.GarbageCollectionStart = pause_started, .GarbageCollectionFinish = pause_ended};
    read_clock = clock;
    current_start = 0;
    if (!jvmti && (*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_2) != JNI_OK)
        return false;
    return (*jvmti)->AddCapabilities(jvmti, &wanted) == JVMTI_ERROR_NONE &&
           (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks) == JVMTI_ERROR_NONE &&
           set_events(JVMTI_ENABLE);
}

void pauses_stop(void) {
    if (jvmti)
        set_events(JVMTI_DISABLE);
}

void pauses_drain(struct timeline *timeline, uint64_t origin) {
    for (; taken < written; taken++) {
        struct timeline_pause pause = ring[taken % RING_SIZE];
        if (pause.start < origin) // left over from an earlier attach
            continue;
        pause.start -= origin;
        pause.end -= origin;
        timeline_add_pause(timeline, pause);
    }
}
