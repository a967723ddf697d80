// JVMTI has no list of the classes being loaded, but a thread that defines one shows a native method of ClassLoader.
#include "agent/attach/loading.h"

#include "agent/base/context.h"
#include "agent/instrument/uncounted.h"
#include "runtime/base/clock.h"
#include "runtime/base/units.h"

#include <poll.h>
#include <string.h>

enum {
    UNSEEN_WAIT_MS = 50, // for the boot loader and virtual threads, which show no such frame
    LONGEST_WAIT_MS = 2000,
    POLL_MS = 2,
    FRAMES_SEARCHED = 256,
    MOST_DEFINERS = 8,
};

struct definers {
    jmethodID methods[MOST_DEFINERS];
    size_t count;
};

static bool is_definer(jmethodID method) {
    static const char prefix[] = "defineClass";
    jvmtiEnv *jvmti = jvm.jvmti;
    jboolean native = JNI_FALSE;
    char *name = NULL;
    bool found = (*jvmti)->IsMethodNative(jvmti, method, &native) == JVMTI_ERROR_NONE && native &&
                 (*jvmti)->GetMethodName(jvmti, method, &name, NULL, NULL) == JVMTI_ERROR_NONE &&
                 strncmp(name, prefix, sizeof prefix - 1) == 0;
    jvm_free(name);
    return found;
}

static struct definers find_definers(JNIEnv *jni) {
    struct definers definers = {0};
    jclass loader = (*jni)->FindClass(jni, "java/lang/ClassLoader");
    jint count = 0;
    jmethodID *methods = NULL;
    if (jvm_threw(jni) || (*jvm.jvmti)->GetClassMethods(jvm.jvmti, loader, &count, &methods) != JVMTI_ERROR_NONE)
        return definers;
    for (jint i = 0; i < count && definers.count < MOST_DEFINERS; i++)
        if (is_definer(methods[i]))
            definers.methods[definers.count++] = methods[i];
    jvm_free((void *)methods);
    return definers;
}

static bool shows_definer(const struct definers *definers, const jvmtiFrameInfo *frames, jint count) {
    for (jint i = 0; i < count; i++)
        for (size_t j = 0; j < definers->count; j++)
            if (frames[i].method == definers->methods[j])
                return true;
    return false;
}

static bool await_thread(const struct definers *definers, jthread thread, uint64_t deadline) {
    jvmtiFrameInfo frames[FRAMES_SEARCHED];
    jint count = 0;
    while ((*jvm.jvmti)->GetStackTrace(jvm.jvmti, thread, 0, FRAMES_SEARCHED, frames, &count) == JVMTI_ERROR_NONE &&
           shows_definer(definers, frames, count)) {
        if (clock_ns(CLOCK_MONOTONIC) > deadline)
            return false;
        poll(NULL, 0, POLL_MS);
    }
    return true;
}

static bool await_threads(JNIEnv *jni) {
    uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + LONGEST_WAIT_MS * UNITS_MILLISECOND;
    struct definers definers = find_definers(jni);
    jvmtiStackInfo *stacks = NULL;
    jint count = 0;
    if ((*jvm.jvmti)->GetAllStackTraces(jvm.jvmti, FRAMES_SEARCHED, &stacks, &count) != JVMTI_ERROR_NONE)
        return false;
    jvm_expect_references(jni, count);
    bool finished = true;
    for (jint i = 0; i < count; i++)
        if (shows_definer(&definers, stacks[i].frame_buffer, stacks[i].frame_count))
            finished &= await_thread(&definers, stacks[i].thread, deadline);
    jvm_free(stacks);
    return finished;
}

bool loading_await(JNIEnv *jni) {
    poll(NULL, 0, UNSEEN_WAIT_MS);
    bool finished = false;
    if ((*jni)->PushLocalFrame(jni, 1) == JNI_OK) {
        finished = await_threads(jni);
        (*jni)->PopLocalFrame(jni, NULL);
    }
    jvm_threw(jni);
    if (!finished)
        uncounted_add("<classes being loaded>", "they may have been missed, as they were slow to load");
    return finished;
}
