#include "agent/frames/current_stack.h"

#include "agent/base/context.h"
#include "agent/frames/java_names.h"
#include "agent/frames/method_cache.h"
#include "agent/origin/source_lines.h"

static struct method_cache known_roles;

// Moves a string that JVMTI allocated into the arena.
static struct bytes take(struct arena *arena, char *text) {
    char *copy = text ? arena_alloc(arena, strlen(text) + 1) : NULL;
    if (copy)
        memcpy(copy, text, strlen(text) + 1);
    jvm_free(text);
    return copy ? bytes_of(copy) : (struct bytes){0};
}

static bool describe_class(JNIEnv *jni, struct arena *arena, jmethodID method, struct java_frame *frame) {
    jvmtiEnv *jvmti = jvm.jvmti;
    jclass type = NULL;
    char *signature = NULL;
    *frame = (struct java_frame){0};
    if ((*jvmti)->GetMethodDeclaringClass(jvmti, method, &type) != JVMTI_ERROR_NONE)
        return false;
    (*jvmti)->GetClassSignature(jvmti, type, &signature, NULL);
    struct bytes kept = take(arena, signature);
    if (kept.data) {
        frame->method.owner = java_names_of_signature((const char *)kept.data);
        if (!bytes_start_with(frame->method.owner, "java/"))
            (*jvmti)->GetClassLoader(jvmti, type, &frame->loader);
    }
    (*jni)->DeleteLocalRef(jni, type);
    return kept.data != NULL;
}

static bool describe_method(struct arena *arena, jmethodID id, struct member *method) {
    char *name = NULL;
    char *descriptor = NULL;
    (*jvm.jvmti)->GetMethodName(jvm.jvmti, id, &name, &descriptor, NULL);
    method->name = take(arena, name);
    method->descriptor = take(arena, descriptor);
    return method->name.data && method->descriptor.data;
}

uint16_t current_stack_line(jvmtiFrameInfo info) {
    jint count = 0;
    jvmtiLineNumberEntry *lines = NULL;
    if ((*jvm.jvmti)->GetLineNumberTable(jvm.jvmti, info.method, &count, &lines) != JVMTI_ERROR_NONE)
        return 0;
    jvmtiLineNumberEntry best = {-1, 0};
    for (jint i = 0; i < count; i++)
        if (lines[i].start_location <= info.location && lines[i].start_location >= best.start_location)
            best = lines[i];
    jvm_free(lines);
    return source_lines_translate(info.method, (uint16_t)best.line_number);
}

bool current_stack_describe(JNIEnv *jni, struct arena *arena, jvmtiFrameInfo info, struct java_frame *frame) {
    if (!describe_class(jni, arena, info.method, frame) || !describe_method(arena, info.method, &frame->method))
        return false;
    frame->line = current_stack_line(info);
    return true;
}

void current_stack_reset(void) {
    method_cache_clear(&known_roles);
}

static enum frame_role find_role(JNIEnv *jni, const struct options *options, jmethodID method) {
    struct arena arena = {0};
    struct java_frame frame;
    enum frame_role role = FRAME_UNKNOWN;
    if (describe_class(jni, &arena, method, &frame))
        role = frame_roles_of(options, &frame.method, (struct class_source){.jni = jni, .loader = frame.loader});
    if (frame.loader)
        (*jni)->DeleteLocalRef(jni, frame.loader);
    arena_release(&arena);
    return role;
}

static enum frame_role role_of(JNIEnv *jni, const struct options *options, jmethodID method) {
    uint8_t known;
    if (method_cache_find(&known_roles, method, &known))
        return (enum frame_role)known;
    enum frame_role role = find_role(jni, options, method);
    if (role != FRAME_UNKNOWN)
        method_cache_put(&known_roles, method, (uint8_t)role);
    return role;
}

bool current_stack_is_program(JNIEnv *jni, const struct options *options, jmethodID method) {
    return role_of(jni, options, method) == FRAME_PROGRAM;
}

enum walk_end current_stack_walk(JNIEnv *jni, const struct options *options, bool stops_at_library,
                                 struct walked_call *call) {
    // The JVM walks from the top for every batch, so they grow fast.
    enum {
        FIRST_BATCH = 6,
        LARGEST_BATCH = FIRST_BATCH << 8
    };
    jvmtiFrameInfo first_frames[FIRST_BATCH];
    struct arena arena = {0};
    enum walk_end end = WALK_FOUND_NOTHING;
    *call = (struct walked_call){0};
    jint depth = 0;
    for (jint batch = FIRST_BATCH; !end; depth += batch, batch = batch < LARGEST_BATCH ? 4 * batch : batch) {
        jvmtiFrameInfo *frames = depth ? arena_alloc(&arena, (size_t)batch * sizeof *frames) : first_frames;
        jint count = 0;
        if (!frames || (*jvm.jvmti)->GetStackTrace(jvm.jvmti, NULL, depth, batch, frames, &count) != JVMTI_ERROR_NONE)
            break;
        for (jint i = 0; i < count && !end; i++) {
            enum frame_role role = role_of(jni, options, frames[i].method);
            call->caller = frames[i];
            call->depth = depth + i;
            if (role == FRAME_PROGRAM)
                end = WALK_FOUND_CALLER;
            else if (role == FRAME_LIBRARY && stops_at_library)
                end = WALK_FOUND_LIBRARY;
            else if (role != FRAME_LAMBDA && role != FRAME_LIBRARY_LAMBDA && role != FRAME_UNKNOWN)
                call->called = frames[i].method;
        }
        if (count < batch)
            break;
    }
    arena_release(&arena);
    return end;
}

bool current_stack_describe_call(JNIEnv *jni, struct arena *arena, struct walked_call call, struct java_frame *caller,
                                 struct member *called) {
    struct java_frame callee = {0};
    if (!current_stack_describe(jni, arena, call.caller, caller) ||
        (call.called && !current_stack_describe(jni, arena, (jvmtiFrameInfo){call.called, 0}, &callee)))
        return false;
    if (callee.loader)
        (*jni)->DeleteLocalRef(jni, callee.loader);
    *called = callee.method;
    return true;
}

bool current_stack_find_caller(JNIEnv *jni, const struct options *options, struct arena *arena,
                               struct java_frame *caller, struct member *called) {
    struct walked_call call;
    return current_stack_walk(jni, options, false, &call) == WALK_FOUND_CALLER &&
           current_stack_describe_call(jni, arena, call, caller, called);
}
