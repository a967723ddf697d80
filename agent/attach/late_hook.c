#include "agent/attach/late_hook.h"

#include "agent/attach/candidates.h"
#include "agent/attach/stalls.h"
#include "agent/attach/swaps.h"
#include "agent/base/context.h"
#include "agent/instrument/hook.h"
#include "runtime/base/clock.h"

#include <pthread.h>

static jvmtiEnv *environment;
static _Atomic bool probing;
static _Atomic pthread_t retransformer; // the thread in late_hook_retransform, or 0
static uint64_t last_class_ns;          // when that thread last left the hook

static void hand_back(struct bytes bytes, jint *new_size, unsigned char **new_bytes) {
    if (bytes.data && (*environment)->Allocate(environment, (jlong)bytes.length, new_bytes) == JVMTI_ERROR_NONE) {
        memcpy(*new_bytes, bytes.data, bytes.length);
        *new_size = (jint)bytes.length;
    }
}

static void JNICALL on_class_file(jvmtiEnv *jvmti, JNIEnv *jni, jclass redefined, jobject loader, const char *name,
                                  jobject domain, jint size, const unsigned char *bytes, jint *new_size,
                                  unsigned char **new_bytes) {
    struct arena arena = {0};
    struct bytes start = {bytes, (size_t)size};
    bool ours = redefined && retransformer == pthread_self();
    if (redefined)
        start = (ours ? swaps_running_version : swaps_see_change)(jni, redefined, start, &arena);
    if (!start.data) {
        // A hook cannot call a retransformation off, but the JVM gives up on a class file that is cut short.
        hand_back((struct bytes){bytes, sizeof(uint32_t)}, new_size, new_bytes);
    } else if (probing) {
        hook_class_file_load(jvmti, jni, redefined, loader, name, domain, (jint)start.length, start.data, new_size,
                             new_bytes);
    }
    // Newer JDKs forget a class's original bytes when a retransformation changes nothing. The next one then starts from
    // the merged constant pool, which can double each time until it overflows. A copy counts as a change.
    if (start.data && !*new_bytes && ((ours && !probing) || start.data != bytes))
        hand_back(start, new_size, new_bytes);
    arena_release(&arena);
    if (ours)
        last_class_ns = clock_ns(CLOCK_MONOTONIC);
}

static bool meet(JNIEnv *jni, jclass type, void *context) {
    (void)context;
    swaps_meet(jni, type);
    return true;
}

bool late_hook_open(JNIEnv *jni) {
    static bool open;
    if (environment)
        return open;
    environment = jvm_new_environment(&(jvmtiCapabilities){.can_retransform_classes = 1},
                                      &(jvmtiEventCallbacks){.ClassFileLoadHook = on_class_file});
    open = environment && swaps_open() && jvm_switch_event(environment, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, true) &&
           candidates_visit_loaded(jni, meet, NULL);
    return open;
}

void late_hook_set_probing(bool on) {
    probing = on;
}

jvmtiError late_hook_retransform(JNIEnv *jni, const jclass *classes, jint count) {
    retransformer = pthread_self();
    last_class_ns = clock_ns(CLOCK_MONOTONIC);
    jvmtiError error = (*environment)->RetransformClasses(environment, count, classes);
    // The JVM prepares every class while the program runs, and stops it only after the last.
    stalls_note_wait(clock_ns(CLOCK_MONOTONIC) - last_class_ns);
    retransformer = 0;
    jvm_threw(jni);
    return error;
}
