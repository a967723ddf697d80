#include "agent/collectors/lines/mounts.h"

#include "agent/base/context.h"
#include "agent/collectors/allocations/thread_state.h"
#include "agent/collectors/allocations/threads.h"
#include "agent/jvm/java_threads.h"
#include "agent/jvm/jvm_bytes.h"
#include "runtime/base/tables.h"
#include "runtime/operations/open_calls.h"

#include <pthread.h>
#include <stdarg.h>

enum {
    FIRST_WITH_VIRTUAL_THREADS = 19,
    CAN_SUPPORT_VIRTUAL_THREADS_BIT = 44, // older headers have no name for it
    BUCKETS = 64,
};

struct parked_line {
    int64_t virtual_thread;
    uint32_t line;
    UT_hash_handle hh;
};

// The lines of the virtual threads that are off their carriers. No other lock is taken under a bucket's.
static struct parked_bucket {
    pthread_mutex_t lock;
    struct parked_line *lines;
} buckets[BUCKETS];

static jvmtiEnv *environment;
static jint mount_event, unmount_event;
static _Atomic bool following;

static struct parked_bucket *lock_bucket(int64_t virtual_thread) {
    struct parked_bucket *bucket = &buckets[(uint64_t)virtual_thread % BUCKETS];
    pthread_mutex_lock(&bucket->lock);
    return bucket;
}

static void park(int64_t virtual_thread, uint32_t line) {
    struct parked_line *parked = line == LINE_OUTSIDE ? NULL : malloc(sizeof *parked);
    if (!parked)
        return;
    *parked = (struct parked_line){.virtual_thread = virtual_thread, .line = line};
    struct parked_bucket *bucket = lock_bucket(virtual_thread);
    if (following)
        TABLE_ADD(bucket->lines, &parked->virtual_thread, sizeof virtual_thread, parked);
    else
        free(parked);
    pthread_mutex_unlock(&bucket->lock);
}

static uint32_t unpark(int64_t virtual_thread) {
    struct parked_line *parked = NULL;
    struct parked_bucket *bucket = lock_bucket(virtual_thread);
    HASH_FIND(hh, bucket->lines, &virtual_thread, sizeof virtual_thread, parked);
    if (parked)
        HASH_DEL(bucket->lines, parked);
    pthread_mutex_unlock(&bucket->lock);
    uint32_t line = parked ? parked->line : LINE_OUTSIDE;
    free(parked);
    return line;
}

// On the carrier.
static void move(JNIEnv *jni, jthread virtual_thread, bool mounts) {
    struct counter_table *table = threads_own_table();
    if (!table || !line_meter_is_connected(&table->meter))
        return;
    int64_t id = java_threads_java_id(jni, virtual_thread);
    uint64_t now = jvm_bytes_read(table->meter.thread);
    if (!mounts) {
        park(id, line_meter_switch(table, LINE_OUTSIDE, now));
        open_calls_unmount(id, now);
        return;
    }
    uint32_t line = unpark(id);
    line_meter_switch(table, line, now);
    // It may go on in its own code, after waiting for a monitor, with no probe to set the caller.
    thread_state_set_caller(jni, table, line & CALLER_PINNED ? line & ~(uint32_t)LINE_CLOSED : CALLER_NONE);
    open_calls_mount(id, now);
}

static void JNICALL on_mount(jvmtiEnv *jvmti, ...) {
    va_list arguments;
    va_start(arguments, jvmti);
    JNIEnv *jni = va_arg(arguments, JNIEnv *);
    move(jni, va_arg(arguments, jthread), true);
    va_end(arguments);
}

static void JNICALL on_unmount(jvmtiEnv *jvmti, ...) {
    va_list arguments;
    va_start(arguments, jvmti);
    JNIEnv *jni = va_arg(arguments, JNIEnv *);
    move(jni, va_arg(arguments, jthread), false);
    va_end(arguments);
}

static void find_events(void) {
    jint count = 0;
    jvmtiExtensionEventInfo *events = NULL;
    if ((*environment)->GetExtensionEvents(environment, &count, &events) != JVMTI_ERROR_NONE)
        return;
    for (jvmtiExtensionEventInfo *event = events; event < events + count; event++) {
        if (strcmp(event->id, "com.sun.hotspot.events.VirtualThreadMount") == 0)
            mount_event = event->extension_event_index;
        if (strcmp(event->id, "com.sun.hotspot.events.VirtualThreadUnmount") == 0)
            unmount_event = event->extension_event_index;
        for (jint i = 0; i < event->param_count; i++)
            jvm_free(event->params[i].name);
        jvm_free(event->params);
        jvm_free(event->short_description);
        jvm_free(event->id);
    }
    jvm_free(events);
}

static bool open_environment(void) {
    jvmtiCapabilities capabilities = {0};
    uint64_t bits = 1ULL << CAN_SUPPORT_VIRTUAL_THREADS_BIT;
    memcpy(&capabilities, &bits, sizeof bits);
    if (!(environment = jvm_new_environment(&capabilities, &(jvmtiEventCallbacks){0})))
        return false;
    for (size_t i = 0; i < BUCKETS; i++)
        pthread_mutex_init(&buckets[i].lock, NULL);
    find_events();
    return true;
}

static bool switch_event(jint event, jvmtiExtensionEvent callback) {
    return (*environment)->SetExtensionEventCallback(environment, event, callback) == JVMTI_ERROR_NONE &&
           jvm_switch_event(environment, (jvmtiEvent)event, callback != NULL);
}

bool mounts_follow(void) {
    if (jvm.release < FIRST_WITH_VIRTUAL_THREADS)
        return true;
    following = environment || open_environment();
    return following && switch_event(unmount_event, on_unmount) && switch_event(mount_event, on_mount);
}

void mounts_stop(void) {
    if (!atomic_exchange(&following, false))
        return;
    switch_event(mount_event, NULL);
    switch_event(unmount_event, NULL);
    for (struct parked_bucket *bucket = buckets; bucket < buckets + BUCKETS; bucket++) {
        pthread_mutex_lock(&bucket->lock);
        TABLE_FREE(bucket->lines);
        pthread_mutex_unlock(&bucket->lock);
    }
}
