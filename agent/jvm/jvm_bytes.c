#include "agent/jvm/jvm_bytes.h"

#include "agent/base/context.h"
#include "agent/jvm/hotspot.h"
#include "runtime/base/tables.h"

#include <pthread.h>
#include <stdatomic.h>

struct watched_thread {
    const char *address; // of HotSpot's JavaThread
    uint64_t bytes;      // at the last reading
    uint64_t gained;     // since the start
    UT_hash_handle hh;
};

// No JNI or JVMTI call is made under this lock, since one may wait for a safepoint.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct watched_thread *threads;
static uint64_t total;
static bool running;
static _Atomic(jfieldID) address_field;
static int64_t retired_at, buffer_start_at, buffer_top_at;
static ptrdiff_t jni_at; // a JavaThread holds its JNIEnv
// While jvm_bytes_start lists the threads, those that end must not be taken for living.
static _Atomic bool listing;

static uint64_t read_word(const char *thread, int64_t offset) {
    return __atomic_load_n((const uint64_t *)(const void *)(thread + offset), __ATOMIC_ACQUIRE);
}

// The bytes of the buffers that the thread has used up, and of its current one. It may change buffers meanwhile.
static uint64_t allocated_by(const char *thread) {
    uint64_t retired = read_word(thread, retired_at);
    uint64_t start = read_word(thread, buffer_start_at);
    uint64_t top = read_word(thread, buffer_top_at);
    bool steady = start && top >= start && start == read_word(thread, buffer_start_at) &&
                  retired == read_word(thread, retired_at) && top - start <= INT32_MAX;
    return retired + (steady ? top - start : 0);
}

static void update(struct watched_thread *thread) {
    uint64_t bytes = allocated_by(thread->address);
    if (bytes > thread->bytes) {
        total += bytes - thread->bytes;
        thread->gained += bytes - thread->bytes;
        thread->bytes = bytes;
    }
}

const char *jvm_bytes_address(JNIEnv *jni, jobject thread) {
    jfieldID field = address_field;
    return field ? (const char *)(intptr_t)(*jni)->GetLongField(jni, thread, field) : NULL;
}

const char *jvm_bytes_own_address(JNIEnv *jni) {
    return address_field ? (const char *)jni - jni_at : NULL;
}

static void watch(const char *address) {
    struct watched_thread *thread = NULL;
    pthread_mutex_lock(&lock);
    HASH_FIND_PTR(threads, &address, thread);
    if (running && address && !thread && (thread = calloc(1, sizeof *thread))) {
        *thread = (struct watched_thread){.address = address, .bytes = allocated_by(address)};
        TABLE_ADD(threads, &thread->address, sizeof address, thread);
    }
    pthread_mutex_unlock(&lock);
}

static uint64_t unwatch(const char *address) {
    struct watched_thread *thread = NULL;
    pthread_mutex_lock(&lock);
    HASH_FIND_PTR(threads, &address, thread);
    if (thread) {
        update(thread);
        HASH_DEL(threads, thread);
    }
    pthread_mutex_unlock(&lock);
    uint64_t bytes = thread ? thread->gained : 0;
    free(thread);
    return bytes;
}

void jvm_bytes_thread_started(JNIEnv *jni, jobject thread) {
    watch(jvm_bytes_address(jni, thread));
}

uint64_t jvm_bytes_thread_ending(JNIEnv *jni, jobject thread) {
    // The mark tells a listing not to watch this thread, and the wait keeps it alive if the listing missed the mark.
    (*jvm.jvmti)->SetThreadLocalStorage(jvm.jvmti, NULL, &listing);
    while (listing)
        sched_yield();
    return unwatch(jvm_bytes_address(jni, thread));
}

static bool find_offsets(JNIEnv *jni) {
    int64_t buffer = hotspot_offset("Thread", "_tlab");
    retired_at = hotspot_offset("Thread", "_allocated_bytes");
    buffer_start_at = buffer + hotspot_offset("ThreadLocalAllocBuffer", "_start");
    buffer_top_at = buffer + hotspot_offset("ThreadLocalAllocBuffer", "_top");
    jclass thread = (*jni)->FindClass(jni, "java/lang/Thread");
    jfieldID field = thread ? (*jni)->GetFieldID(jni, thread, "eetop", "J") : NULL;
    if (jvm_threw(jni) || buffer < 0 || retired_at < 0 || buffer_start_at < buffer || buffer_top_at < buffer)
        return false;
    jthread current = NULL;
    if ((*jvm.jvmti)->GetCurrentThread(jvm.jvmti, &current) != JVMTI_ERROR_NONE)
        return false;
    jni_at = (intptr_t)jni - (intptr_t)(*jni)->GetLongField(jni, current, field);
    (*jni)->DeleteLocalRef(jni, current);
    (*jni)->DeleteLocalRef(jni, thread);
    address_field = field;
    return true;
}

void jvm_bytes_start(JNIEnv *jni) {
    jvmtiEnv *jvmti = jvm.jvmti;
    if (!address_field && !find_offsets(jni))
        return;
    pthread_mutex_lock(&lock);
    running = true;
    total = 0;
    pthread_mutex_unlock(&lock);
    jint count = 0;
    jthread *all = NULL;
    listing = true;
    if ((*jvmti)->GetAllThreads(jvmti, &count, &all) == JVMTI_ERROR_NONE) {
        jvm_expect_references(jni, count);
        for (jint i = 0; i < count; i++) {
            void *ended = NULL;
            if ((*jvmti)->GetThreadLocalStorage(jvmti, all[i], &ended) == JVMTI_ERROR_NONE && !ended)
                watch(jvm_bytes_address(jni, all[i]));
            (*jni)->DeleteLocalRef(jni, all[i]);
        }
    }
    listing = false;
    jvm_free((void *)all);
}

void jvm_bytes_stop(void) {
    pthread_mutex_lock(&lock);
    running = false;
    TABLE_FREE(threads);
    pthread_mutex_unlock(&lock);
}

uint64_t jvm_bytes_of(const char *address) {
    struct watched_thread *thread = NULL;
    pthread_mutex_lock(&lock);
    HASH_FIND_PTR(threads, &address, thread);
    if (thread)
        update(thread);
    uint64_t bytes = thread ? thread->gained : 0;
    pthread_mutex_unlock(&lock);
    return bytes;
}

uint64_t jvm_bytes_total(void) {
    pthread_mutex_lock(&lock);
    for (struct watched_thread *thread = threads; thread; thread = thread->hh.next)
        update(thread);
    uint64_t bytes = total;
    pthread_mutex_unlock(&lock);
    return bytes;
}
