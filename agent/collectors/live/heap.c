#include "agent/collectors/live/heap.h"

#include "agent/base/context.h"
#include "agent/jvm/gc_pauses.h"
#include "agent/jvm/hotspot.h"
#include "agent/jvm/jvm_bytes.h"
#include "runtime/base/clock.h"

#include <stdatomic.h>
#include <string.h>

enum {
    // A canary waits in this queue, so that it has reached the old generation when its turn comes.
    WAITING_CANARIES = 256,
    MOST_RELEASED = 32,
    REMEMBERED_PAUSES = 1024,
    HANDLE_TAG_BITS = 3,
};

static void (*on_pause)(void);
static jlong (*total_memory)(void), (*free_memory)(void), (*max_memory)(void);
static jclass object_class;

// ZGC and Shenandoah clear weak references only in a cycle that covers the whole heap, and outside its pauses.
static bool concurrent, keeps_young;
// CMS marks the old generation without collecting the young one first.
static bool skips_young;
// Otherwise: how many collections of the whole heap have begun.
static const volatile uint32_t *whole_count;

static _Atomic uint32_t pauses, whole_seen, whole_began_at;
static struct { _Atomic uint64_t time_ns, work; } pause_ends[REMEMBERED_PAUSES];

static jobject waiting[WAITING_CANARIES];
static size_t next_waiting;
static struct canary {
    jweak handle;
    uint32_t pauses, whole_seen; // when it was let go
} released[MOST_RELEASED];
static size_t released_count;
static uint32_t polled_pauses;

static void pause_ended(uint64_t start_ns, uint64_t end_ns) {
    (void)start_ns;
    uint32_t number = pauses + 1;
    pause_ends[number % REMEMBERED_PAUSES].time_ns = end_ns;
    pause_ends[number % REMEMBERED_PAUSES].work = jvm_bytes_total();
    if (!concurrent && *whole_count != whole_seen) {
        whole_seen = *whole_count;
        whole_began_at = number;
    }
    pauses = number;
    on_pause();
}

// HotSpot publishes its count of all collections, and keeps that of the whole ones in the next field.
static bool find_whole_count(void) {
    const char *const *heap = (const char *const *)hotspot_static("Universe", "_collectedHeap");
    int64_t offset = hotspot_offset("CollectedHeap", "_total_collections");
    const volatile uint32_t *counts = heap && *heap && offset >= 0 ? (const void *)(*heap + offset) : NULL;
    whole_count = counts ? counts + 1 : NULL;
    whole_seen = counts ? *whole_count : 0;
    return counts && whole_seen <= counts[0];
}

static bool identify_gc(struct problem *problem) {
    enum {
        ONLY_GENERATIONAL_ZGC = 24
    };
    const char *const *mode = (const char *const *)hotspot_flag("ShenandoahGCMode", false);
    bool shenandoah = hotspot_is_on("UseShenandoahGC");
    if (shenandoah && mode && *mode && strcmp(*mode, "generational") == 0)
        return problem_set(problem,
                           "it cannot tell the old collections of generational Shenandoah from the young ones");
    concurrent = shenandoah || hotspot_is_on("UseZGC");
    keeps_young = hotspot_is_on("UseZGC") && (jvm.release >= ONLY_GENERATIONAL_ZGC || hotspot_is_on("ZGenerational"));
    skips_young = hotspot_is_on("UseConcMarkSweepGC");
    total_memory = (jlong(*)(void))hotspot_function("JVM_TotalMemory");
    free_memory = (jlong(*)(void))hotspot_function("JVM_FreeMemory");
    max_memory = (jlong(*)(void))hotspot_function("JVM_MaxMemory");
    bool known = total_memory && free_memory && max_memory && (concurrent || find_whole_count());
    return known || problem_set(problem, "this JVM does not describe its heap");
}

static uint64_t used_now(void) {
    jlong used = total_memory() - free_memory();
    return used > 0 ? (uint64_t)used : 0;
}

// Generational ZGC kills a sample only once that has been promoted. A canary must be as young as the samples that it
// speaks for, and so does not wait.
static size_t queue_length(void) {
    return keeps_young ? 1 : WAITING_CANARIES;
}

// Not in a heap that is nearly full, where this very object could be the one that does not fit.
static void refill_queue(JNIEnv *jni) {
    size_t last = (next_waiting + queue_length() - 1) % queue_length();
    if (waiting[last] || used_now() > heap_limit() / 10 * 9)
        return;
    for (size_t i = 0; i < queue_length(); i++) {
        jobject *place = &waiting[(next_waiting + i) % queue_length()];
        if (*place)
            continue;
        jobject canary = (*jni)->AllocObject(jni, object_class);
        if (jvm_threw(jni) || !(*place = (*jni)->NewGlobalRef(jni, canary)))
            return;
        (*jni)->DeleteLocalRef(jni, canary);
    }
}

static void forget_released(JNIEnv *jni, size_t index) {
    (*jni)->DeleteWeakGlobalRef(jni, released[index].handle);
    memmove(released + index, released + index + 1, (--released_count - index) * sizeof *released);
}

static void release_canary(JNIEnv *jni) {
    refill_queue(jni);
    jobject *canary = &waiting[next_waiting];
    if (!*canary)
        return;
    // The oldest stays, however long a cycle takes.
    if (released_count == MOST_RELEASED)
        forget_released(jni, 1);
    struct canary *next = &released[released_count];
    *next = (struct canary){.pauses = pauses, .whole_seen = whole_seen};
    next->handle = (*jni)->NewWeakGlobalRef(jni, *canary);
    if (jvm_threw(jni) || !next->handle)
        return;
    released_count++;
    (*jni)->DeleteGlobalRef(jni, *canary);
    *canary = NULL;
    next_waiting = (next_waiting + 1) % queue_length();
}

bool heap_open(JNIEnv *jni, void (*paused)(void), struct problem *problem) {
    if (!identify_gc(problem))
        return false;
    on_pause = paused;
    if (!object_class) {
        jclass found = hotspot_find_class(jni, "java/lang/Object", NULL);
        object_class = jvm_threw(jni) ? NULL : (*jni)->NewGlobalRef(jni, found);
    }
    if (!object_class || !gc_pauses_listen(pause_ended))
        return problem_set(problem, "this JVM does not report its collections");
    polled_pauses = pauses;
    release_canary(jni);
    return true;
}

void heap_close(JNIEnv *jni) {
    gc_pauses_unlisten(pause_ended);
    while (released_count)
        forget_released(jni, 0);
    for (size_t i = 0; i < WAITING_CANARIES; i++) {
        if (waiting[i])
            (*jni)->DeleteGlobalRef(jni, waiting[i]);
        waiting[i] = NULL;
    }
}

uint32_t heap_pauses(void) {
    return pauses;
}

// A handle is the address of a word that the garbage collector keeps up to date. To ask JNI instead would be slower,
// and on JDK 8 would mark the object as alive if G1 is marking.
uintptr_t heap_address(jweak handle) {
    const uintptr_t *word = (const uintptr_t *)((uintptr_t)handle & ~(uintptr_t)HANDLE_TAG_BITS);
    return concurrent ? 0 : __atomic_load_n(word, __ATOMIC_RELAXED);
}

bool heap_keeps_young(void) {
    return keeps_young;
}

uint64_t heap_limit(void) {
    return (uint64_t)max_memory();
}

uint64_t heap_committed(void) {
    return (uint64_t)total_memory();
}

static bool is_dead(JNIEnv *jni, jweak handle) {
    return concurrent ? (*jni)->IsSameObject(jni, handle, NULL) : heap_address(handle) == 0;
}

// Every cycle begins with a pause, so one that kills a canary judges all that was born before the next pause.
static struct gc_progress poll_concurrent(JNIEnv *jni) {
    struct gc_progress gc = {0};
    for (size_t i = released_count; i-- > 0;) {
        if (!gc.collected && is_dead(jni, released[i].handle))
            gc = (struct gc_progress){.collected = true, .whole = true, .horizon = released[i].pauses + 1};
        if (gc.collected)
            forget_released(jni, i);
    }
    if (!released_count || released[released_count - 1].pauses != pauses)
        release_canary(jni);
    return gc;
}

// A whole collection is counted as it begins, and G1 may then mark for a long time. The canary tells when it has ended.
static struct gc_progress poll_pausing(JNIEnv *jni) {
    bool canary_died = released_count && is_dead(jni, released[0].handle);
    // Any call into the JVM waits for a pause that is under way.
    if (canary_died)
        (*jni)->DeleteLocalRef(jni, (*jni)->NewLocalRef(jni, object_class));
    uint32_t now = pauses;
    struct gc_progress gc = {.collected = canary_died || now != polled_pauses, .moves = true};
    gc.whole = canary_died && whole_seen != released[0].whole_seen;
    gc.horizon = skips_young ? 0 : whole_began_at;
    polled_pauses = now;
    if (canary_died)
        forget_released(jni, 0);
    if (!released_count)
        release_canary(jni);
    return gc;
}

struct gc_progress heap_poll(JNIEnv *jni) {
    return concurrent ? poll_concurrent(jni) : poll_pausing(jni);
}

void heap_inspect(JNIEnv *jni, struct object_sample *sample, struct gc_progress *gc) {
    uintptr_t address = heap_address(sample->handle);
    bool dead = concurrent ? is_dead(jni, sample->handle) : address == 0;
    sample->fate = dead ? FATE_DEAD : address != sample->address ? FATE_MOVED : FATE_UNMOVED;
    sample->address = address;
    if (concurrent && dead && sample->pauses >= gc->horizon)
        gc->horizon = sample->pauses + 1;
}

struct heap_state heap_after(const struct gc_progress *gc) {
    uint64_t used = used_now(), work = jvm_bytes_total();
    uint32_t latest = pauses;
    uint32_t pause = concurrent && latest - gc->horizon < REMEMBERED_PAUSES ? gc->horizon : latest;
    struct heap_state state = {.time_ns = pause_ends[pause % REMEMBERED_PAUSES].time_ns,
                               .work = pause_ends[pause % REMEMBERED_PAUSES].work};
    state.used = snapshot_less(used, snapshot_less(work, state.work));
    return state;
}
