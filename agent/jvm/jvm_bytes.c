#include "agent/jvm/jvm_bytes.h"

#include "agent/base/context.h"
#include "agent/jvm/flags.h"
#include "agent/jvm/hotspot.h"

#include <pthread.h>

// No JNI or JVMTI call is made under this lock, since one may wait for a safepoint.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct watched_thread {
    const char *address; // of HotSpot's JavaThread; NULL if it is not watched
    uint64_t bytes;      // at the last reading
    uint64_t gained;     // since the start
} threads[JAVA_THREADS_MOST];
static uint64_t total;
static bool running;
static _Atomic int64_t retired_at, buffer_start_at, buffer_top_at;

static struct flag_change fast_refill = {.name = "FastTLABRefill"};
static bool lacks_fast_refill; // C1 makes its stubs once, so this outlasts the flag's change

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
    uint64_t bytes = thread->address ? allocated_by(thread->address) : 0;
    if (bytes > thread->bytes) {
        total += bytes - thread->bytes;
        thread->gained += bytes - thread->bytes;
        thread->bytes = bytes;
    }
}

static void watch(JNIEnv *jni, jobject object, const struct java_thread *thread, bool is_new) {
    (void)jni;
    (void)object;
    (void)is_new;
    const char *address = (const char *)thread->address;
    pthread_mutex_lock(&lock);
    if (running && threads[thread->number].address != address)
        threads[thread->number] = (struct watched_thread){address, allocated_by(address), 0};
    pthread_mutex_unlock(&lock);
}

static void unwatch(JNIEnv *jni, jobject object, const struct java_thread *thread) {
    (void)jni;
    (void)object;
    pthread_mutex_lock(&lock);
    update(&threads[thread->number]);
    threads[thread->number] = (struct watched_thread){0};
    pthread_mutex_unlock(&lock);
}

static const struct thread_listener listener = {watch, unwatch};

struct jvm_bytes_layout jvm_bytes_layout(void) {
    int64_t buffer = hotspot_offset("Thread", "_tlab");
    int64_t start = hotspot_offset("ThreadLocalAllocBuffer", "_start");
    int64_t top = hotspot_offset("ThreadLocalAllocBuffer", "_top");
    retired_at = hotspot_offset("Thread", "_allocated_bytes");
    buffer_start_at = buffer < 0 || start < 0 ? -1 : buffer + start;
    buffer_top_at = buffer < 0 || top < 0 ? -1 : buffer + top;
    return (struct jvm_bytes_layout){retired_at, buffer_start_at, buffer_top_at};
}

uint64_t jvm_bytes_read(uintptr_t thread_address) {
    return allocated_by((const char *)thread_address);
}

uint64_t jvm_bytes_meter(uint16_t thread_number, uintptr_t thread_address) {
    pthread_mutex_lock(&lock);
    struct watched_thread *thread = &threads[thread_number];
    update(thread);
    uint64_t bytes = (uintptr_t)thread->address == thread_address ? thread->bytes : 0;
    pthread_mutex_unlock(&lock);
    return bytes;
}

void jvm_bytes_prevent_overstating(void) {
    bool *storage = jvm.release == 8 ? hotspot_flag(fast_refill.name, true) : NULL;
    flags_set(&fast_refill, storage, false);
    lacks_fast_refill = storage != NULL;
}

bool jvm_bytes_are_overstated(void) {
    return jvm.release == 8 && !lacks_fast_refill && hotspot_is_on(fast_refill.name) && hotspot_is_on("UseCompiler") &&
           hotspot_is_on("TieredCompilation");
}

void jvm_bytes_start(JNIEnv *jni) {
    struct jvm_bytes_layout layout = jvm_bytes_layout();
    pthread_mutex_lock(&lock);
    running = layout.retired >= 0 && layout.buffer_start >= 0 && layout.buffer_top >= 0;
    total = 0;
    pthread_mutex_unlock(&lock);
    java_threads_listen(jni, &listener);
}

void jvm_bytes_stop(void) {
    pthread_mutex_lock(&lock);
    running = false;
    for (size_t i = 0; i < java_threads_count(); i++)
        threads[i] = (struct watched_thread){0};
    pthread_mutex_unlock(&lock);
    java_threads_unlisten(&listener);
}

void jvm_bytes_freeze(void) {
    pthread_mutex_lock(&lock);
    running = false;
    for (size_t i = 0; i < java_threads_count(); i++) {
        update(&threads[i]);
        threads[i].address = NULL;
    }
    pthread_mutex_unlock(&lock);
}

uint64_t jvm_bytes_total(void) {
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < java_threads_count(); i++)
        update(&threads[i]);
    uint64_t bytes = total;
    pthread_mutex_unlock(&lock);
    return bytes;
}

uint64_t jvm_bytes_of(const struct java_thread *thread) {
    if (!thread)
        return 0;
    pthread_mutex_lock(&lock);
    update(&threads[thread->number]);
    uint64_t bytes = threads[thread->number].gained;
    pthread_mutex_unlock(&lock);
    return bytes;
}
