#include "agent/collectors/causal/delayed_threads.h"

#include "agent/base/context.h"
#include "agent/jvm/walk/peek.h"
#include "agent/jvm/walk/stack_walk.h"
#include "agent/jvm/walk/vm_layout.h"
#include "runtime/base/pages.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MOST_THREADS = UINT16_MAX,
    MOST_IDS = 1 << 22, // Linux's own limit
};

static struct delayed_store {
    _Atomic uint16_t number_of[MOST_IDS]; // a record's index, plus one
    struct delayed_thread records[MOST_THREADS];
} * _Atomic store;

static _Atomic size_t used;
static _Atomic bool is_open;

// Guards which records are free, and their references. Only the pauser holds it across a call into the JVM, because the
// pauser could suspend any other thread there.
static pthread_mutex_t records_lock = PTHREAD_MUTEX_INITIALIZER;

static pid_t own_id(void) {
    static _Thread_local pid_t id;
    return id ? id : (id = (pid_t)syscall(SYS_gettid));
}

struct delayed_thread *delayed_threads_find(pid_t id) {
    uint16_t number = is_open && id > 0 && id < MOST_IDS ? store->number_of[id] : 0;
    return number && store->records[number - 1].id == id ? &store->records[number - 1] : NULL;
}

struct delayed_thread *delayed_threads_current(void) {
    return is_open ? delayed_threads_find(own_id()) : NULL;
}

struct delayed_thread *delayed_threads_at(size_t index) {
    return index < used ? &store->records[index] : NULL;
}

static struct delayed_thread *free_record(void) {
    for (size_t i = 0; i < used; i++)
        if (!store->records[i].id)
            return &store->records[i];
    return used < MOST_THREADS ? &store->records[used++] : NULL;
}

static void delete_reference(JNIEnv *jni, jweak reference) {
    if (reference)
        (*jni)->DeleteWeakGlobalRef(jni, reference);
}

// A thread that starts while the run does can be added twice.
static void add(JNIEnv *jni, jobject thread, int64_t paid) {
    uintptr_t vm_thread = stack_walk_thread(jni, thread);
    pid_t id = vm_thread ? stack_walk_thread_id(vm_thread) : 0;
    jweak reference = id > 0 && id < MOST_IDS ? (*jni)->NewWeakGlobalRef(jni, thread) : NULL;
    pthread_mutex_lock(&records_lock);
    struct delayed_thread *record = reference && is_open ? delayed_threads_find(id) : NULL;
    if (!record && reference && is_open)
        record = free_record();
    jweak unused = record ? record->thread : reference;
    if (record) {
        *record = (struct delayed_thread){.vm_thread = vm_thread, .thread = reference, .account = {paid}};
        record->id = id;
        store->number_of[id] = (uint16_t)(record - store->records + 1);
    }
    pthread_mutex_unlock(&records_lock);
    delete_reference(jni, unused);
}

static void release(JNIEnv *jni, struct delayed_thread *record) {
    pthread_mutex_lock(&records_lock);
    jweak reference = record->thread;
    record->thread = NULL;
    record->id = 0;
    pthread_mutex_unlock(&records_lock);
    delete_reference(jni, reference);
}

bool delayed_threads_open(JNIEnv *jni) {
    if (store == NULL)
        store = pages_reserve(sizeof *store, PAGES_ANYWHERE);
    if (store == NULL)
        return false;
    is_open = true;
    jint count = 0;
    jthread *threads = NULL;
    if ((*jvm.jvmti)->GetAllThreads(jvm.jvmti, &count, &threads) != JVMTI_ERROR_NONE)
        return false;
    jvm_expect_references(jni, count + 2);
    for (jint i = 0; i < count; i++) {
        add(jni, threads[i], 0);
        (*jni)->DeleteLocalRef(jni, threads[i]);
    }
    jvm_free((void *)threads);
    return true;
}

void delayed_threads_close(JNIEnv *jni) {
    is_open = false;
    for (size_t i = 0; i < used; i++)
        release(jni, &store->records[i]);
}

void delayed_threads_add_current(JNIEnv *jni, jobject thread, int64_t paid) {
    if (is_open)
        add(jni, thread, paid);
}

// With no record, it will count as having paid when it wakes those that join it, so it pays first.
void delayed_threads_end_current(JNIEnv *jni) {
    struct delayed_thread *record = delayed_threads_current();
    if (!record)
        return;
    delayed_threads_pay(record);
    release(jni, record);
}

jobject delayed_threads_reference(JNIEnv *jni, const struct delayed_thread *thread) {
    pthread_mutex_lock(&records_lock);
    jobject reference = thread->thread ? (*jni)->NewLocalRef(jni, thread->thread) : NULL;
    pthread_mutex_unlock(&records_lock);
    return reference;
}

bool delayed_threads_is_in(const struct delayed_thread *thread, enum safe_state state) {
    return peek_int(thread->vm_thread + vm_layout.thread.state) == (int32_t)state;
}

void delayed_threads_pay(struct delayed_thread *thread) {
    if (delays_debt(&thread->account) <= 0)
        return;
    bool was_waiting = atomic_exchange(&thread->waiting, true);
    delays_pay(&thread->account);
    thread->waiting = was_waiting;
}

double delayed_threads_crowding(void) {
    double ran = 0;
    double queued = 0;
    for (struct delayed_thread *thread = store->records; thread < store->records + used; thread++) {
        char text[96];
        (void)snprintf(text, sizeof text, "/proc/self/task/%d/schedstat", thread->id);
        FILE *figures = thread->id ? fopen(text, "re") : NULL;
        if (figures && fgets(text, sizeof text, figures)) {
            char *rest;
            uint64_t run_ns = strtoull(text, &rest, 10);
            uint64_t queue_ns = strtoull(rest, NULL, 10);
            ran += (double)run_ns - (double)thread->run_ns;
            queued += (double)queue_ns - (double)thread->queue_ns;
            thread->run_ns = run_ns;
            thread->queue_ns = queue_ns;
        }
        if (figures)
            (void)fclose(figures);
    }
    return ran > 0 && queued > 0 ? queued / ran : 0;
}
