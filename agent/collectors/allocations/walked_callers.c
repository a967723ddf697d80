#include "agent/collectors/allocations/walked_callers.h"

#include "agent/base/context.h"
#include "agent/instrument/current_stack.h"
#include "agent/instrument/records.h"
#include "runtime/counting/counters.h"
#include "runtime/counting/detours.h"

enum {
    REMEMBERED_CALLS = 16,
    MOST_FLEETING_WALKS = 200000,
};

// A redefinition moves a method's bytecode but keeps its id, so a call is known by its line and not by its offset.
struct remembered_call {
    jmethodID caller, called;
    uint32_t run, number;
    uint16_t line;
    bool whole_method; // it stands for all the calls of an old method
};

static _Atomic uint32_t run_number, fleeting_walks;

void walked_callers_reset(void) {
    run_number++;
    fleeting_walks = 0;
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
    }
    arena_release(&arena);
    return number;
}

static uint32_t number_call(JNIEnv *jni, const struct options *options, struct walked_call call) {
    static _Thread_local struct remembered_call remembered[REMEMBERED_CALLS];
    struct remembered_call key = {call.caller.method, call.called, run_number, .line = current_stack_line(call.caller)};
    jboolean is_old = JNI_FALSE;
    (*jvm.jvmti)->IsMethodObsolete(jvm.jvmti, key.caller, &is_old);
    // At start, every version of a method has probes.
    key.whole_method = is_old && !jvm.thread_fields;
    bool is_fleeting = key.whole_method && fleeting_walks < MOST_FLEETING_WALKS;
    if (is_fleeting)
        fleeting_walks++;
    struct remembered_call *entry = &remembered[((uintptr_t)key.caller / sizeof(void *) + key.line) % REMEMBERED_CALLS];
    if (entry->number == CALLER_NONE || entry->caller != key.caller || entry->called != key.called ||
        entry->run != key.run || entry->line != key.line || entry->whole_method != key.whole_method) {
        key.number = record_call(jni, options, call, key.whole_method);
        *entry = key;
    }
    return entry->number | (is_fleeting ? WALKED_CALLERS_FLEETING : 0);
}

bool walked_callers_may_be_stale(uint32_t caller) {
    struct recorded_site call;
    return fleeting_walks >= MOST_FLEETING_WALKS && records_find(caller, &call) && call.kind == SITE_CALL &&
           !call.line && !call.library.owner.data;
}

uint32_t walked_callers_find(JNIEnv *jni, uint32_t stored) {
    const struct options *options = context_enter();
    if (!options)
        return CALLER_NONE;
    uint64_t begun = detours_begin(DETOUR_WALK);
    struct walked_call call;
    enum walk_end end = current_stack_walk(jni, options, stored > CALLER_UNSTORED || stored == CALLER_NONE, &call);
    uint32_t number = end == WALK_FOUND_LIBRARY ? stored : CALLER_NONE;
    if (end == WALK_FOUND_CALLER)
        number = number_call(jni, options, call);
    detours_end(begun);
    context_leave();
    return number;
}
