#include "agent/collectors/allocations/jni_counts.h"

#include "agent/base/context.h"
#include "agent/collectors/allocations/bridge.h"
#include "agent/collectors/allocations/thread_state.h"
#include "agent/collectors/allocations/threads.h"
#include "agent/collectors/allocations/upcalls.h"
#include "agent/frames/current_stack.h"
#include "agent/frames/java_names.h"
#include "agent/instrument/records.h"
#include "agent/jvm/frame_anchor.h"
#include "agent/jvm/hotspot.h"
#include "runtime/counting/slow_paths.h"
#include "runtime/options/rules.h"

enum {
    NATIVE_LOCATION = -1,
    REMEMBERED_METHODS = 32,
    REMEMBERED_CALLS = 32,
};

// One call of JNI, by the place in the method's compiled wrapper and the place in its native code.
struct jni_call {
    const void *wrapper, *from;
    uint32_t run_number, site;
    int32_t string_stamp, text_stamp; // where it has made a string
};

static _Atomic uint32_t run_number;
static jfieldID text_field;
static bool latin1_takes_one_element; // of a string's array, for each character

void jni_counts_start(JNIEnv *jni) {
    jclass string = (*jni)->FindClass(jni, "java/lang/String");
    text_field = string ? (*jni)->GetFieldID(jni, string, "value", jvm.release > 8 ? "[B" : "[C") : NULL;
    latin1_takes_one_element = jvm.release == 8 || hotspot_is_on("CompactStrings");
    if (!jvm_threw(jni) && text_field)
        frame_anchor_open(jni);
    run_number++;
    upcalls_start();
}

void jni_counts_stop(void) {
    upcalls_stop();
    run_number++;
}

// 0 if the method's allocations are not to be counted here.
static uint32_t number_site(JNIEnv *jni, const struct options *options, jmethodID id) {
    struct arena arena = {0};
    struct java_frame frame;
    uint32_t site = 0;
    if (!current_stack_describe(jni, &arena, (jvmtiFrameInfo){id, NATIVE_LOCATION}, &frame)) {
        arena_release(&arena);
        return 0;
    }
    struct bytes owner = frame.method.owner;
    const char *name = java_names_class(&arena, owner);
    // This Unsafe's allocateInstance is counted at its call.
    if (name && rules_rewrites(options, name) && !bytes_start_with(owner, REWRITE_PROBE_CLASS) &&
        !bytes_equal(owner, "jdk/internal/misc/Unsafe")) {
        struct method method = {.name = frame.method.name, .descriptor = frame.method.descriptor};
        struct site_owner site_owner = {.class_name = owner,
                                        .loader = frame.loader,
                                        .library = frame_roles_is_library(
                                            options, owner, (struct class_source){.jni = jni, .loader = frame.loader})};
        site = records_add(jni, options, &site_owner, &(struct site){.method = &method, .kind = SITE_ANY_TYPE}, 1);
    }
    (*jni)->DeleteLocalRef(jni, frame.loader);
    arena_release(&arena);
    return site;
}

uint32_t jni_counts_site(JNIEnv *jni) {
    static _Thread_local struct remembered_method {
        jmethodID method;
        uint32_t site, run_number;
    } remembered[REMEMBERED_METHODS];
    const struct options *options = context_enter();
    if (!options)
        return 0;
    jmethodID method = NULL;
    jlocation location = 0;
    uint32_t site = 0;
    if ((*jvm.jvmti)->GetFrameLocation(jvm.jvmti, NULL, 0, &method, &location) == JVMTI_ERROR_NONE &&
        location == NATIVE_LOCATION) {
        // An id is an address before JDK 26, and a serial number since.
        uint64_t hash = (uintptr_t)method * 0x9E3779B97F4A7C15U >> 32;
        struct remembered_method *entry = &remembered[hash % REMEMBERED_METHODS];
        if (entry->method != method || entry->run_number != run_number)
            *entry = (struct remembered_method){method, number_site(jni, options, method), run_number};
        site = entry->site;
    }
    context_leave();
    return site;
}

// Its site is 0 unless the thread has counted for this call before. NULL for an interpreted method.
static struct jni_call *recall(JNIEnv *jni, const void *from) {
    static _Thread_local struct {
        struct jni_call calls[REMEMBERED_CALLS];
        size_t added;
    } thread_memory;
    const void *wrapper = frame_anchor_compiled_call(jni);
    if (!wrapper)
        return NULL;
    struct jni_call *calls = thread_memory.calls;
    uint32_t run = run_number;
    for (struct jni_call *call = calls; call < calls + REMEMBERED_CALLS; call++)
        if (call->from == from && call->wrapper == wrapper && call->run_number == run)
            return call;
    struct jni_call *oldest = &calls[thread_memory.added++ % REMEMBERED_CALLS];
    *oldest = (struct jni_call){wrapper, from, .run_number = run};
    return oldest;
}

static struct jni_call *remember(JNIEnv *jni, const void *from, uint32_t site) {
    struct jni_call *call = recall(jni, from);
    if (call)
        call->site = site;
    return call;
}

static int32_t stamp_of_object(JNIEnv *jni, jobject object) {
    jclass type = (*jni)->GetObjectClass(jni, object);
    int32_t stamp = (*jni)->GetIntField(jni, type, bridge.stamp_field);
    (*jni)->DeleteLocalRef(jni, type);
    return stamp;
}

// False if the thread has no counter for it yet. That also holds once the site's class has been unloaded.
static bool add_directly(JNIEnv *jni, uint32_t site, int32_t stamp, jsize length) {
    struct counter_table *table = threads_own_table();
    struct counter *counter =
        table ? counters_find(table, (struct counter_key){site, thread_state_caller(jni, table), stamp}) : NULL;
    if (counter)
        counters_add(table, counter, (uint32_t)length);
    return counter != NULL;
}

static jsize text_length(JNIEnv *jni, jstring string, jsize latin1_length) {
    if (latin1_length >= 0 && latin1_takes_one_element)
        return latin1_length;
    jarray text = (*jni)->GetObjectField(jni, string, text_field);
    jsize length = (*jni)->GetArrayLength(jni, text);
    (*jni)->DeleteLocalRef(jni, text);
    return length;
}

static bool add_string_directly(JNIEnv *jni, const struct jni_call *call, jstring made, jsize latin1_length) {
    struct counter_table *table = threads_own_table();
    if (!table)
        return false;
    uint32_t caller = thread_state_caller(jni, table);
    struct counter *of_strings = counters_find(table, (struct counter_key){call->site, caller, call->string_stamp});
    struct counter *of_texts = counters_find(table, (struct counter_key){call->site, caller, call->text_stamp});
    if (!of_strings || !of_texts)
        return false;
    counters_add(table, of_strings, 0);
    counters_add(table, of_texts, (uint32_t)text_length(jni, made, latin1_length));
    return true;
}

// With a type, counts an instance of that and not `made`. Returns the site.
static uint32_t count_by_probe(JNIEnv *jni, jobject made, jclass type) {
    uint64_t begun = slow_paths_begin(SLOW_PATH_JNI);
    uint32_t site = jni_counts_site(jni);
    if (site && type)
        bridge_count(jni, site, type, 0);
    else if (site)
        bridge_count_object(jni, site, made);
    bool failed = site && jvm_threw(jni);
    slow_paths_end(begun);
    return failed ? 0 : site;
}

// Careless native code allocates with an exception pending, which must survive.
static bool may_count(JNIEnv *jni, jobject made) {
    return made && !(*jni)->ExceptionCheck(jni);
}

void jni_counts_array(JNIEnv *jni, const void *from, jarray made, jsize length) {
    if (!may_count(jni, made))
        return;
    struct jni_call *call = recall(jni, from);
    if (call && call->site && add_directly(jni, call->site, stamp_of_object(jni, made), length))
        return;
    remember(jni, from, count_by_probe(jni, made, NULL));
}

void jni_counts_string(JNIEnv *jni, const void *from, jstring made, jsize latin1_length) {
    if (!may_count(jni, made))
        return;
    struct jni_call *call = recall(jni, from);
    if (call && call->site && add_string_directly(jni, call, made, latin1_length))
        return;
    call = remember(jni, from, count_by_probe(jni, made, NULL));
    if (!call || !call->site)
        return;
    jarray text = (*jni)->GetObjectField(jni, made, text_field);
    call->string_stamp = stamp_of_object(jni, made);
    call->text_stamp = stamp_of_object(jni, text);
    (*jni)->DeleteLocalRef(jni, text);
}

void jni_counts_constructed(JNIEnv *jni, const void *from, jobject made, jclass type) {
    if (!may_count(jni, made))
        return;
    struct jni_call *call = recall(jni, from);
    if (call && call->site && add_directly(jni, call->site, (*jni)->GetIntField(jni, type, bridge.stamp_field), 0))
        return;
    remember(jni, from, count_by_probe(jni, made, type));
}
