#include "agent/collectors/allocations/walked_callers.h"

#include "agent/base/context.h"
#include "agent/collectors/allocations/old_frames.h"
#include "agent/collectors/allocations/thread_state.h"
#include "agent/frames/current_stack.h"
#include "agent/instrument/probe_classes.h"
#include "agent/instrument/records.h"
#include "runtime/counting/counters.h"
#include "runtime/counting/slow_paths.h"

#include <stdatomic.h>

enum {
    REMEMBERED_CALLS = 32,
};

// A redefinition moves a method's bytecode but keeps its id, so a call is known by its line and not by its offset.
struct remembered_call {
    jmethodID caller, called;
    uint32_t run, number;
    uint16_t line;
    bool whole_method; // it stands for all the calls of an old method
};

static _Atomic uint32_t run_number;
static _Atomic bool suspended;

void walked_callers_suspend(void) {
    suspended = probe_traits.meets_old_code;
}

void walked_callers_reset(void) {
    run_number++;
    old_frames_reset();
    // Code that had its probes early may have called a method that had none yet, and that is still running.
    if (atomic_exchange(&suspended, false))
        thread_state_forget_all_callers(jvm_jni());
}

static uint32_t record_call(JNIEnv *jni, const struct options *options, struct walked_call call, bool whole_method) {
    struct arena arena = {0};
    struct java_frame frame;
    struct site site = {.kind = SITE_CALL};
    uint32_t number = CALLER_NONE;
    if (current_stack_describe_call(jni, &arena, call, &frame, &site.library)) {
        struct method method = {.name = frame.method.name, .descriptor = frame.method.descriptor};
        site.method = &method;
        site.line = whole_method ? 0 : frame.line;
        site.library = whole_method ? (struct member){0} : site.library;
        struct site_owner owner = {.class_name = frame.method.owner, .loader = frame.loader};
        number = records_add(jni, options, &owner, &site, 1);
        (*jni)->DeleteLocalRef(jni, frame.loader);
    }
    arena_release(&arena);
    return number;
}

static uint32_t number_call(JNIEnv *jni, const struct options *options, struct walked_call call, bool is_old) {
    static _Thread_local struct remembered_call remembered[REMEMBERED_CALLS];
    // An old method has one number for all its calls.
    bool has_line = !is_old && call.caller.location >= 0;
    struct remembered_call key = {call.caller.method, is_old ? NULL : call.called, run_number,
                                  .line = has_line ? current_stack_line(call.caller) : 0, .whole_method = is_old};
    uintptr_t hash = ((uintptr_t)key.caller ^ (uintptr_t)key.called * 31) / sizeof(void *) + key.line;
    struct remembered_call *entry = &remembered[hash % REMEMBERED_CALLS];
    if (entry->number == CALLER_NONE || entry->caller != key.caller || entry->called != key.called ||
        entry->run != key.run || entry->line != key.line || entry->whole_method != key.whole_method) {
        key.number = record_call(jni, options, call, key.whole_method);
        *entry = key;
    }
    return entry->number;
}

struct found_caller {
    uint32_t number;
    bool is_old; // its method was running before the attach
    jint depth;
};

static struct found_caller walk(JNIEnv *jni, uint32_t stored) {
    struct found_caller found = {CALLER_NONE};
    const struct options *options = context_enter();
    if (!options)
        return found;
    if (suspended) {
        context_leave();
        return (struct found_caller){.number = CALLER_NONE | OLD_FRAMES_ONCE};
    }
    uint64_t begun = slow_paths_begin(SLOW_PATH_WALK);
    struct walked_call call;
    bool may_stand = stored != CALLER_FORGOTTEN && stored != CALLER_UNSTORED;
    enum walk_end end = current_stack_walk(jni, options, may_stand, &call);
    if (end == WALK_FOUND_LIBRARY) {
        found.number = stored;
    } else if (end == WALK_FOUND_CALLER) {
        jboolean is_obsolete = JNI_FALSE;
        if (probe_traits.meets_old_code)
            (*jvm.jvmti)->IsMethodObsolete(jvm.jvmti, call.caller.method, &is_obsolete);
        found = (struct found_caller){number_call(jni, options, call, is_obsolete), is_obsolete, call.depth};
    }
    slow_paths_end(begun);
    context_leave();
    return found;
}

uint32_t walked_callers_find(JNIEnv *jni, uint32_t stored) {
    struct found_caller found = walk(jni, stored);
    return found.is_old ? old_frames_answer(found.number, found.depth) : found.number;
}

bool walked_callers_recheck(JNIEnv *jni, uint32_t *caller) {
    struct found_caller found = walk(jni, CALLER_FORGOTTEN);
    if (found.is_old && *caller == (found.number | CALLER_UNCONFIRMED) && old_frames_is_same(found.number, found.depth))
        return true;
    *caller = found.number & ~OLD_FRAMES_ONCE;
    return false;
}

uint32_t walked_callers_number_native(JNIEnv *jni, const struct options *options, jvmtiFrameInfo frame,
                                      jmethodID called) {
    return number_call(jni, options, (struct walked_call){.caller = frame, .called = called}, false);
}
