#include "agent/jvm/java_threads.h"

#include "agent/base/context.h"
#include "agent/jvm/hotspot.h"
#include "classfile/format/bytes.h"
#include "runtime/base/pages.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MOST_IDS = 1 << 22,  // Linux's own limit
    MOST_LISTENERS = 16, // more than the agent has
};

static struct thread_records {
    _Atomic uint16_t by_id[MOST_IDS]; // a record's number, plus one
    uint16_t free[JAVA_THREADS_MOST];
    _Atomic uint8_t pins[JAVA_THREADS_MOST]; // an ending thread waits for these
    struct java_thread threads[JAVA_THREADS_MOST];
} * _Atomic records;
static _Atomic size_t used;
static size_t free_count;
// Guards which records are free. No JNI or JVMTI call is made under it, since a debugger can suspend a thread in those.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static const struct thread_listener *_Atomic listeners[MOST_LISTENERS];
static jfieldID address_field, name_field, java_id_field;
static int64_t os_thread_at, id_at;
static _Atomic bool listing;

static pid_t own_id(void) {
    static _Thread_local pid_t id;
    return id ? id : (id = (pid_t)syscall(SYS_gettid));
}

const struct java_thread *java_threads_find(pid_t id) {
    uint16_t number = records != NULL && id > 0 && id < MOST_IDS ? records->by_id[id] : 0;
    return number && records->threads[number - 1].id == id ? &records->threads[number - 1] : NULL;
}

const struct java_thread *java_threads_current(void) {
    return java_threads_find(own_id());
}

size_t java_threads_count(void) {
    return used;
}

const struct java_thread *java_threads_at(size_t number) {
    return &records->threads[number];
}

void java_threads_name(JNIEnv *jni, jobject thread, char name[COUNTERS_NAME_SIZE]) {
    jstring string = (*jni)->GetObjectField(jni, thread, name_field);
    jsize length = string ? (*jni)->GetStringLength(jni, string) : 0;
    // A character takes three bytes at most, and the JVM need not end them with a NUL.
    char modified[3 * COUNTERS_NAME_SIZE + 1] = "";
    if (length)
        (*jni)->GetStringUTFRegion(jni, string, 0, length < COUNTERS_NAME_SIZE ? length : COUNTERS_NAME_SIZE, modified);
    bytes_copy_as_utf8(name, COUNTERS_NAME_SIZE, bytes_of(length ? modified : "<unnamed>"));
    (*jni)->DeleteLocalRef(jni, string);
}

int64_t java_threads_java_id(JNIEnv *jni, jobject thread) {
    return (*jni)->GetLongField(jni, thread, java_id_field);
}

jobject java_threads_system_group(JNIEnv *jni) {
    jint count = 0;
    jthreadGroup *groups = NULL;
    (*jvm.jvmti)->GetTopThreadGroups(jvm.jvmti, &count, &groups);
    jobject group = count > 0 ? (*jni)->NewGlobalRef(jni, groups[0]) : NULL;
    jvm_free((void *)groups);
    return group;
}

static uintptr_t address_of(JNIEnv *jni, jobject object) {
    return (uintptr_t)(*jni)->GetLongField(jni, object, address_field);
}

static const struct java_thread *add(JNIEnv *jni, jobject object, pid_t id) {
    uintptr_t address = address_of(jni, object);
    jweak reference = id > 0 && id < MOST_IDS ? (*jni)->NewWeakGlobalRef(jni, object) : NULL;
    pthread_mutex_lock(&lock);
    struct java_thread *thread = (struct java_thread *)java_threads_find(id);
    if (!thread && reference && (free_count || used < JAVA_THREADS_MOST)) {
        uint16_t number = (uint16_t)(free_count ? records->free[--free_count] : used++);
        thread = &records->threads[number];
        *thread = (struct java_thread){.number = number, .address = address, .object = reference};
        thread->id = id;
        records->by_id[id] = number + 1;
        reference = NULL;
    }
    pthread_mutex_unlock(&lock);
    if (reference)
        (*jni)->DeleteWeakGlobalRef(jni, reference);
    return thread;
}

static void remove_thread(JNIEnv *jni, jobject object, const struct java_thread *found) {
    struct java_thread *thread = &records->threads[found->number];
    pthread_mutex_lock(&lock);
    thread->is_ending = true;
    pthread_mutex_unlock(&lock);
    while (records->pins[thread->number])
        usleep(100);
    for (size_t i = MOST_LISTENERS; object && i-- > 0;) {
        const struct thread_listener *listener = listeners[i];
        if (listener && listener->ending)
            listener->ending(jni, object, thread);
    }
    (*jni)->DeleteWeakGlobalRef(jni, thread->object);
    pthread_mutex_lock(&lock);
    thread->id = 0;
    records->free[free_count++] = thread->number;
    pthread_mutex_unlock(&lock);
}

static void JNICALL on_start(jvmtiEnv *jvmti, JNIEnv *jni, jthread object) {
    (void)jvmti;
    const struct java_thread *thread = java_threads_current();
    // One that the first listing found past its last event can have had the same id.
    if (thread && !(*jni)->IsSameObject(jni, thread->object, object))
        remove_thread(jni, NULL, thread);
    thread = add(jni, object, own_id());
    for (size_t i = 0; thread && i < MOST_LISTENERS; i++) {
        const struct thread_listener *listener = listeners[i];
        if (listener && listener->added)
            listener->added(jni, object, thread, true);
    }
}

// The mark tells the first listing to leave this thread out, and the wait keeps it alive if the listing missed the
// mark.
static void JNICALL on_end(jvmtiEnv *jvmti, JNIEnv *jni, jthread object) {
    (*jvmti)->SetThreadLocalStorage(jvmti, NULL, &listing);
    while (listing)
        usleep(100);
    const struct java_thread *thread = java_threads_current();
    if (thread)
        remove_thread(jni, object, thread);
}

static pid_t id_of(uintptr_t address) {
    const char *os_thread = address ? *(const char *const *)(address + (uintptr_t)os_thread_at) : NULL;
    return os_thread ? *(const pid_t *)(const void *)(os_thread + id_at) : 0;
}

static bool add_running(jvmtiEnv *jvmti, JNIEnv *jni) {
    jint count = 0;
    jthread *all = NULL;
    if ((*jvmti)->GetAllThreads(jvmti, &count, &all) != JVMTI_ERROR_NONE)
        return false;
    jvm_expect_references(jni, count);
    for (jint i = 0; i < count; i++) {
        void *ended = NULL;
        if ((*jvmti)->GetThreadLocalStorage(jvmti, all[i], &ended) == JVMTI_ERROR_NONE && !ended)
            add(jni, all[i], id_of(address_of(jni, all[i])));
        (*jni)->DeleteLocalRef(jni, all[i]);
    }
    jvm_free((void *)all);
    return true;
}

bool java_threads_open(JNIEnv *jni) {
    static bool is_open;
    static jvmtiEnv *jvmti;
    if (is_open)
        return true;
    jclass type = hotspot_find_class(jni, "java/lang/Thread", NULL);
    name_field = type ? (*jni)->GetFieldID(jni, type, "name", "Ljava/lang/String;") : NULL;
    java_id_field = name_field ? (*jni)->GetFieldID(jni, type, "tid", "J") : NULL;
    address_field = java_id_field ? (*jni)->GetFieldID(jni, type, "eetop", "J") : NULL;
    os_thread_at = hotspot_offset("JavaThread", "_osthread");
    os_thread_at = os_thread_at >= 0 ? os_thread_at : hotspot_offset("Thread", "_osthread");
    id_at = hotspot_offset("OSThread", "_thread_id");
    if (records == NULL)
        records = pages_reserve(sizeof *records, PAGES_ANYWHERE);
    if (!jvmti)
        jvmti = jvm_new_environment(NULL, &(jvmtiEventCallbacks){.ThreadStart = on_start, .ThreadEnd = on_end});
    if (jvm_threw(jni) || !address_field || os_thread_at < 0 || id_at < 0 || records == NULL || !jvmti)
        return false;
    listing = true;
    is_open = jvm_switch_event(jvmti, JVMTI_EVENT_THREAD_END, true) &&
              jvm_switch_event(jvmti, JVMTI_EVENT_THREAD_START, true) && add_running(jvmti, jni);
    listing = false;
    return is_open;
}

// On success, the caller must take the pin out again.
static jobject pin(JNIEnv *jni, const struct java_thread *thread) {
    pthread_mutex_lock(&lock);
    bool is_running = thread->id && !thread->is_ending;
    records->pins[thread->number] += is_running;
    pthread_mutex_unlock(&lock);
    jobject object = is_running ? (*jni)->NewLocalRef(jni, thread->object) : NULL;
    if (object && address_of(jni, object))
        return object;
    records->pins[thread->number] -= is_running;
    (*jni)->DeleteLocalRef(jni, object);
    // It was already past its last event when it was listed.
    if (is_running)
        remove_thread(jni, NULL, thread);
    return NULL;
}

jobject java_threads_reference(JNIEnv *jni, const struct java_thread *thread) {
    jobject object = pin(jni, thread);
    if (object)
        records->pins[thread->number]--;
    return object;
}

void java_threads_visit(JNIEnv *jni, thread_visitor *visit) {
    for (size_t number = 0; number < used; number++) {
        jobject object = pin(jni, &records->threads[number]);
        if (object) {
            visit(jni, object, &records->threads[number], false);
            records->pins[number]--;
            (*jni)->DeleteLocalRef(jni, object);
        }
    }
}

void java_threads_listen(JNIEnv *jni, const struct thread_listener *listener) {
    size_t slot = 0;
    java_threads_unlisten(listener);
    while (slot < MOST_LISTENERS - 1 && listeners[slot] != NULL)
        slot++;
    listeners[slot] = listener;
    if (listener->added)
        java_threads_visit(jni, listener->added);
}

void java_threads_unlisten(const struct thread_listener *listener) {
    for (size_t i = 0; i < MOST_LISTENERS; i++)
        if (listeners[i] == listener)
            listeners[i] = NULL;
}
