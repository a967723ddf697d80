#include "agent/frames/thread_names.h"

#include "agent/base/context.h"
#include "classfile/format/bytes.h"
#include "runtime/base/interned.h"

#include <pthread.h>
#include <stdio.h>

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

const char *thread_names_of(JNIEnv *jni, jobject thread) {
    struct java_thread_name name = read_name(jni, thread);
    pthread_mutex_lock(&names_lock);
    const char *kept = interned_find(names, name.text);
    if (!kept && name_count < MOST_NAMES && (kept = interned_add(&names, name.text)))
        name_count++;
    pthread_mutex_unlock(&names_lock);
    return kept ? kept : "<other threads>";
}

void thread_names_forget(void) {
    pthread_mutex_lock(&names_lock);
    interned_free(&names);
    name_count = 0;
    pthread_mutex_unlock(&names_lock);
}
