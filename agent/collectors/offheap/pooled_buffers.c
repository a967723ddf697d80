// Weighs Netty's pooled direct buffers, from when a line takes one until it is released. A pool calls nothing native
// for that, and recycles the objects that wrap its buffers, so this takes probes in one class of Netty's.
#include "agent/base/context.h"
#include "agent/base/log.h"
#include "agent/collectors/offheap/offheap_books.h"
#include "agent/collectors/offheap/offheap_sources.h"
#include "agent/instrument/probe_classes.h"
#include "agent/jvm/loaded_classes.h"
#include "classfile/instrument/pool_probes.h"
#include "runtime/base/clock.h"
#include "runtime/base/embed.h"
#include "runtime/base/units.h"

#include <stdatomic.h>

EMBED_FILE(probe_pools_class, "probe/java/lang/JTallyPools.class");

#define NOT_FOLLOWED "+offheap does not see who holds the buffers of Netty's pool, as it could not add its probes."

enum {
    // Each buffer that is followed costs a stack walk. Past this many in a period, only a sample is.
    PERIOD_MS = 100,
    FOLLOWED_IN_PERIOD = 250,
    FILTER_BITS = 16,
    OFFSET_BITS = 28,
    LEAST_ALIGNMENT = 16,
};

static jvmtiEnv *environment;
static _Atomic bool is_following, has_probed, has_sampled;
// A buffer of this size or more is always followed. A smaller one is with a chance in proportion, and stands for this.
static _Atomic uint64_t interval;
static _Atomic uint64_t period_start_ms, followed_in_period;
// How many followed buffers have each hash, so that the release of any other takes no lock.
static _Atomic uint32_t filter[1 << FILTER_BITS];

static uint64_t key_of(jint chunk, jint offset) {
    return OFFHEAP_KEY_OF_POOLED | (uint64_t)(uint32_t)chunk << OFFSET_BITS | (uint32_t)offset / LEAST_ALIGNMENT;
}

static _Atomic uint32_t *filter_of(uint64_t key) {
    return &filter[key * 0x9E3779B97F4A7C15U >> (64 - FILTER_BITS)];
}

static bool is_chosen(uint64_t bytes, uint64_t among) {
    static _Thread_local uint64_t state;
    state = (state ? state : (uintptr_t)&state) * 6364136223846793005U + 1442695040888963407U;
    return (state >> 24) % among < bytes;
}

static void adapt_interval(uint64_t weight) {
    uint64_t now = clock_ns(CLOCK_MONOTONIC_COARSE) / UNITS_MILLISECOND;
    bool is_over = now >= period_start_ms + PERIOD_MS, is_full = ++followed_in_period > FOLLOWED_IN_PERIOD;
    if (is_over && followed_in_period < FOLLOWED_IN_PERIOD / 2)
        interval = interval * followed_in_period * 2 / FOLLOWED_IN_PERIOD;
    else if (is_full && !is_over)
        interval = interval ? interval * 2 : weight;
    if (is_over || is_full) {
        period_start_ms = now;
        followed_in_period = 0;
    }
}

static void JNICALL taken(JNIEnv *jni, jclass self, jint chunk, jint offset, jint bytes) {
    (void)self;
    uint64_t among = interval, weight = (uint64_t)bytes < among ? among : (uint64_t)bytes;
    if (!is_following || bytes <= 0 || ((uint64_t)bytes < among && !is_chosen((uint64_t)bytes, among)))
        return;
    if (weight > (uint64_t)bytes)
        has_sampled = true;
    adapt_interval(weight);
    ++*filter_of(key_of(chunk, offset));
    offheap_books_take(jni, OFFHEAP_POOLED_BUFFER, key_of(chunk, offset), weight);
}

static void JNICALL released(JNIEnv *jni, jclass self, jint chunk, jint offset) {
    (void)jni;
    (void)self;
    uint64_t key = key_of(chunk, offset);
    if (*filter_of(key) && offheap_books_release(key))
        --*filter_of(key);
}

static void JNICALL on_class_file(jvmtiEnv *jvmti, JNIEnv *jni, jclass redefined, jobject loader, const char *name,
                                  jobject domain, jint length, const unsigned char *data, jint *new_length,
                                  unsigned char **new_data) {
    (void)jni, (void)redefined, (void)loader, (void)domain;
    if (!is_following || !name || !pool_probes_concern(bytes_of(name)))
        return;
    struct class_file file;
    if (class_parse(&file, (struct bytes){data, (size_t)length}) == CLASS_OK && pool_probes_add(&file) &&
        (*jvmti)->Allocate(jvmti, (jlong)class_size(&file), new_data) == JVMTI_ERROR_NONE) {
        class_write(&file, *new_data);
        *new_length = (jint)class_size(&file);
        has_probed = true;
    } else {
        log_note(NOT_FOLLOWED);
    }
    class_release(&file);
}

static void retransform(JNIEnv *jni, const struct loaded_class *loaded, void *context) {
    (void)jni;
    (void)context;
    if (pool_probes_concern(loaded->name) &&
        (*environment)->RetransformClasses(environment, 1, &loaded->type) != JVMTI_ERROR_NONE && is_following)
        log_note(NOT_FOLLOWED);
}

static bool define_probes(JNIEnv *jni) {
    static jclass probes;
    static bool bound;
    if (!probes)
        probes = probe_classes_define_one(jni, probe_pools_class, EMBED_SIZE(probe_pools_class));
    bound = bound || (probes && probe_classes_bind(jni, probes, "takenInC", "(III)V", (void (*)(void))taken) &&
                      probe_classes_bind(jni, probes, "releasedInC", "(II)V", (void (*)(void))released));
    return bound;
}

bool pooled_buffers_follow(JNIEnv *jni) {
    if (!environment)
        environment = jvm_new_environment(&(jvmtiCapabilities){.can_retransform_classes = 1},
                                          &(jvmtiEventCallbacks){.ClassFileLoadHook = on_class_file});
    if (!environment || !define_probes(jni))
        return false;
    for (size_t i = 0; i < sizeof filter / sizeof *filter; i++)
        if (filter[i])
            filter[i] = 0;
    interval = 0;
    has_sampled = false;
    is_following = true;
    return jvm_switch_event(environment, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, true) &&
           loaded_classes_visit(jni, retransform, NULL);
}

bool pooled_buffers_are_sampled(void) {
    return has_sampled;
}

void pooled_buffers_unfollow(JNIEnv *jni) {
    if (atomic_exchange(&is_following, false))
        jvm_switch_event(environment, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, false);
    if (atomic_exchange(&has_probed, false))
        loaded_classes_visit(jni, retransform, NULL);
}
