// +live: follows a sample of each location's objects through the collections, with weak references.
#include "agent/base/context.h"
#include "agent/collectors/allocations/bridge.h"
#include "agent/collectors/collector.h"
#include "agent/collectors/live/heap.h"
#include "agent/collectors/live/holders.h"
#include "agent/collectors/live/live_thread.h"
#include "agent/collectors/stacks/recorder.h"
#include "agent/instrument/records.h"
#include "agent/jvm/jvm_bytes.h"
#include "runtime/base/channel.h"
#include "runtime/base/clock.h"
#include "runtime/base/headroom.h"
#include "runtime/survival/survival_table.h"

enum {
    STACK_ROOM = STACK_STORE_ROOM / 5,
    MOST_MEMORY = 32 << 20, // with as many samples and sites as the live set takes
};

static _Atomic(struct recorder *) recorder; // only with stacks=
static bool running;

// JTally is public, so a site's number is not to be trusted.
static bool is_allocation_site(uint32_t number, bool typed) {
    struct recorded_site site;
    return records_find(number, &site) && site.kind != SITE_CALL && typed == (site.type.length == 0);
}

static const struct stored_stack *take_stack(JNIEnv *jni, uint32_t slot) {
    if (!recorder || !object_sampler_wants_stack(slot) || !context_enter())
        return NULL;
    struct recorder *current = recorder;
    const struct stored_stack *stack = current ? recorder_keep(current, jni) : NULL;
    context_leave();
    return stack;
}

static void JNICALL take_in_c(JNIEnv *jni, jclass self, jobject object, jint site, jint caller, jint slot, jint level,
                              jclass type) {
    (void)self;
    struct pending_sample offer = {.key = {(uint32_t)site, (uint32_t)caller, type ? bridge_stamp(jni, type) : 0},
                                   .slot = (uint32_t)slot,
                                   .level = (uint8_t)level};
    jlong size = 0;
    if ((*jni)->ExceptionCheck(jni) || !object || (type && !offer.key.stamp) ||
        !is_allocation_site(offer.key.site, type != NULL) ||
        (*jvm.jvmti)->GetObjectSize(jvm.jvmti, object, &size) != JVMTI_ERROR_NONE)
        return;
    offer.size = (uint64_t)size;
    offer.stack = take_stack(jni, offer.slot);
    offer.handle = (*jni)->NewWeakGlobalRef(jni, object);
    if (!offer.handle) {
        jvm_threw(jni);
        return;
    }
    offer.address = heap_address(offer.handle);
    offer.pauses = heap_pauses();
    offer.time_ns = clock_ns(CLOCK_MONOTONIC);
    if (!object_sampler_offer(&offer))
        (*jni)->DeleteWeakGlobalRef(jni, offer.handle);
}

// The probes do nothing until they have `levels`, and take nothing until the object sampler opens.
static bool activate_probes(JNIEnv *jni) {
    static bool active;
    if (active)
        return true;
    jclass probes = probe_classes.tally;
    jfieldID levels = (*jni)->GetStaticFieldID(jni, probes, "levels", "J");
    if (jvm_threw(jni) || !probe_classes_bind(jni, probes, "takeInC", "(Ljava/lang/Object;IIIILjava/lang/Class;)V",
                                              (void (*)(void))take_in_c))
        return false;
    object_sampler_close();
    atomic_thread_fence(memory_order_seq_cst);
    (*jni)->SetStaticLongField(jni, probes, levels, (jlong)(intptr_t)object_sampler_levels);
    return active = true;
}

static bool check(const struct options *options, struct problem *problem) {
    return !options->live || options->allocations ||
           problem_set(problem, "+live follows the allocations that are counted, so it cannot go with -allocations");
}

static bool prepare(JNIEnv *jni, const struct options *options, struct problem *problem) {
    (void)options;
    if (headroom_free_memory().bytes < MOST_MEMORY)
        return problem_set(problem, "the process has less than the 32 MB of free memory that it can take");
    if (!activate_probes(jni))
        return problem_set(problem, "this JDK's classes are not as jtally expects");
    return live_thread_prepare(jni, problem);
}

static bool start(JNIEnv *jni, const struct options *options, struct problem *problem) {
    if (options->stacks_bytes)
        recorder = recorder_new(jni, options, STACK_ROOM);
    if (!(running = object_sampler_open()))
        return problem_set(problem, "out of memory");
    live_thread_start();
    return true;
}

static void stop(JNIEnv *jni) {
    (void)jni;
    if (running)
        object_sampler_close();
    live_thread_stop();
    object_sampler_release();
    running = false;
    struct recorder *old = atomic_exchange(&recorder, NULL);
    if (!context_is_in_use())
        recorder_free(old);
}

static bool read_live_set(const struct live_thread_view *view, void *into) {
    // The live set measures time in bytes allocated, and would take every object for one of the start.
    if (view->live_set->sample_count && !jvm_bytes_total())
        return snapshot_add_note(into, "+live has no figures, as this JVM does not say how much it has allocated.");
    struct survival_setting setting = {view->origin_us, view->heap_limit, object_sampler_refused()};
    return survival_table_fill(view->live_set, &setting, into) &&
           (!view->stale || snapshot_add_note(into, "The JVM was paused or busy, so the figures of +live may not "
                                                    "include its latest collection."));
}

static bool describe(const struct options *options, struct snapshot *into) {
    (void)options;
    return live_thread_read(read_live_set, into);
}

const struct collector live_collector = {
    .option = "live",
    .needs_counts = true,
    .lasting_options = (const char *const[]){"live", NULL},
    .failure_note = "+live follows no objects",
    .request = {CHANNEL_HOLDERS, holders_answer},
    .check = check,
    .prepare = prepare,
    .start = start,
    .stop = stop,
    .snapshot = describe,
};
