#include "agent/collectors/allocations/upcalls.h"

#include "agent/base/context.h"
#include "agent/collectors/allocations/thread_state.h"
#include "agent/collectors/allocations/threads.h"
#include "agent/collectors/allocations/walked_callers.h"
#include "agent/frames/current_stack.h"

enum {
    NATIVE_LOCATION = -1
};

// The linker defines these around the agent's own code.
// NOLINTNEXTLINE(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp, readability-identifier-naming)
__attribute__((visibility("hidden"))) extern const char __ehdr_start[], __etext[];

static _Atomic bool active;

void upcalls_start(void) {
    active = true;
}

void upcalls_stop(void) {
    active = false;
}

static bool is_agents_own(const void *from) {
    return (uintptr_t)from >= (uintptr_t)__ehdr_start && (uintptr_t)from < (uintptr_t)__etext;
}

// CALLER_NONE unless one of the program's native methods is calling library code. The program's code stores for itself.
static uint32_t number_native_caller(JNIEnv *jni, const struct options *options, jmethodID target) {
    jvmtiFrameInfo top = {0};
    bool enters_library =
        options->callers && !(target && current_stack_is_program(jni, options, target)) &&
        (*jvm.jvmti)->GetFrameLocation(jvm.jvmti, NULL, 0, &top.method, &top.location) == JVMTI_ERROR_NONE &&
        top.location == NATIVE_LOCATION && current_stack_is_program(jni, options, top.method);
    return enters_library ? walked_callers_number_native(jni, options, top, target) : CALLER_NONE;
}

struct upcall upcalls_begin(JNIEnv *jni, const void *from, jmethodID target) {
    const struct options *options = active && !is_agents_own(from) ? context_enter() : NULL;
    if (!options)
        return (struct upcall){0};
    uint32_t number = number_native_caller(jni, options, target);
    context_leave();
    const struct counter_table *table = number ? threads_own_table() : NULL;
    // Careless native code calls with an exception pending.
    if (!table || (*jni)->ExceptionCheck(jni))
        return (struct upcall){0};
    uint32_t before = thread_state_caller(jni, table);
    if (before & CALLER_PINNED)
        return (struct upcall){0};
    thread_state_set_caller(jni, table, number);
    return (struct upcall){true, before};
}

void upcalls_end(JNIEnv *jni, struct upcall upcall) {
    const struct counter_table *table = upcall.replaced ? threads_own_table() : NULL;
    if (!table)
        return;
    jthrowable thrown = (*jni)->ExceptionOccurred(jni);
    if (thrown)
        (*jni)->ExceptionClear(jni);
    thread_state_set_caller(jni, table, upcall.caller_before);
    if (thrown) {
        jvm_throw_again(jni, thrown);
        (*jni)->DeleteLocalRef(jni, thrown);
    }
}
