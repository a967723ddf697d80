#include "agent/collectors/cpu/java_threads.h"

#include "agent/base/context.h"
#include "agent/clock/cpu_sampler.h"
#include "agent/collectors/cpu/thread_kinds.h"
#include "agent/jvm/walk/stack_walk.h"
#include "classfile/format/bytes.h"
#include "runtime/base/interned.h"

#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MOST_NAMES = 8192,
    NAME_BYTES = 256,
};

struct java_thread_name {
    char text[NAME_BYTES];
};

static pthread_mutex_t names_lock = PTHREAD_MUTEX_INITIALIZER;
static struct interned *names;
static size_t name_count;

static struct java_thread_name read_name(JNIEnv *jni, jobject thread) {
    struct java_thread_name name = {"<unnamed>"};
    jvmtiThreadInfo info;
    if ((*jvm.jvmti)->GetThreadInfo(jvm.jvmti, thread, &info) != JVMTI_ERROR_NONE)
        return name;
    struct arena arena = {0};
    const char *text = info.name ? bytes_to_utf8(&arena, bytes_of(info.name)) : NULL;
    if (text && *text)
        (void)snprintf(name.text, sizeof name.text, "%s", text);
    arena_release(&arena);
    jvm_free(info.name);
    (*jni)->DeleteLocalRef(jni, info.thread_group);
    (*jni)->DeleteLocalRef(jni, info.context_class_loader);
    return name;
}

static const char *lasting_name(JNIEnv *jni, jobject thread) {
    struct java_thread_name name = read_name(jni, thread);
    pthread_mutex_lock(&names_lock);
    const char *kept = interned_find(names, name.text);
    if (!kept && name_count < MOST_NAMES && (kept = interned_add(&names, name.text)))
        name_count++;
    pthread_mutex_unlock(&names_lock);
    return kept ? kept : "<other threads>";
}

void java_threads_add_current(JNIEnv *jni, jobject thread, bool with_name) {
    char system_name[16] = "";
    prctl(PR_GET_NAME, system_name);
    if (thread_kinds_is_ours(system_name))
        return;
    cpu_sampler_add((struct thread_identity){(pid_t)syscall(SYS_gettid), stack_walk_thread(jni, thread),
                                             with_name ? lasting_name(jni, thread) : ""},
                    true);
}

static void for_each_running(JNIEnv *jni, void (*visit)(JNIEnv *, jobject, struct thread_identity, void *),
                             void *state) {
    jint count = 0;
    jthread *threads = NULL;
    if ((*jvm.jvmti)->GetAllThreads(jvm.jvmti, &count, &threads) != JVMTI_ERROR_NONE)
        return;
    jvm_expect_references(jni, count + 2);
    for (jint i = 0; i < count; i++) {
        uintptr_t vm_thread = stack_walk_thread(jni, threads[i]);
        if (vm_thread)
            visit(jni, threads[i], (struct thread_identity){stack_walk_thread_id(vm_thread), vm_thread, ""}, state);
        (*jni)->DeleteLocalRef(jni, threads[i]);
    }
    jvm_free((void *)threads);
}

static void add_running(JNIEnv *jni, jobject thread, struct thread_identity identity, void *with_name) {
    if (thread_kinds_is_ours(read_name(jni, thread).text))
        return;
    if (*(bool *)with_name)
        identity.name = lasting_name(jni, thread);
    cpu_sampler_add(identity, false);
}

void java_threads_add_running(JNIEnv *jni, bool with_names) {
    for_each_running(jni, add_running, &with_names);
}

static void find_first_service(JNIEnv *jni, jobject thread, struct thread_identity identity, void *found) {
    if (!*(pid_t *)found && strcmp(read_name(jni, thread).text, "Reference Handler") == 0)
        *(pid_t *)found = identity.id;
}

pid_t java_threads_first_service(JNIEnv *jni) {
    pid_t found = 0;
    for_each_running(jni, find_first_service, &found);
    return found;
}

void java_threads_forget_names(void) {
    pthread_mutex_lock(&names_lock);
    interned_free(&names);
    name_count = 0;
    pthread_mutex_unlock(&names_lock);
}
