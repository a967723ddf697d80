#include "agent/instrument/current_stack.h"

#include "agent/base/context.h"
#include "agent/instrument/java_names.h"
#include "classfile/instrument/rewrite.h"
#include "runtime/options/rules.h"

static bool is_platform_loader(JNIEnv *jni, jobject loader) {
    return jvm_is_of_class(jni, loader,
                           jvm.release > 8 ? "Ljdk/internal/loader/ClassLoaders$PlatformClassLoader;"
                                           : "Lsun/misc/Launcher$ExtClassLoader;");
}

bool current_stack_is_library(JNIEnv *jni, const struct options *options, struct bytes class_name, jobject loader) {
    if (rewrite_is_jdk_class(class_name, false) ||
        (rewrite_is_jdk_class(class_name, true) && (!loader || is_platform_loader(jni, loader))))
        return true;
    if (options->library.count == 0)
        return false;
    struct arena arena = {0};
    const char *name = java_names_class(&arena, class_name);
    bool library = name && rules_is_library(options, name);
    arena_release(&arena);
    return library;
}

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

static uint16_t line_of(jvmtiFrameInfo info) {
    jint count = 0;
    jvmtiLineNumberEntry *lines = NULL;
    if ((*jvm.jvmti)->GetLineNumberTable(jvm.jvmti, info.method, &count, &lines) != JVMTI_ERROR_NONE)
        return 0;
    jvmtiLineNumberEntry best = {-1, 0};
    for (jint i = 0; i < count; i++)
        if (lines[i].start_location <= info.location && lines[i].start_location >= best.start_location)
            best = lines[i];
    jvm_free(lines);
    return (uint16_t)best.line_number;
}

bool current_stack_describe(JNIEnv *jni, struct arena *arena, jvmtiFrameInfo info, struct java_frame *frame) {
    if (!describe_class(jni, arena, info.method, frame) || !describe_method(arena, info.method, &frame->method))
        return false;
    frame->line = line_of(info);
    return true;
}

bool current_stack_find_caller(JNIEnv *jni, const struct options *options, struct arena *arena,
                               struct java_frame *caller, struct member *called) {
    enum {
        FIRST_BATCH = 12,
        LARGEST_BATCH = 1024
    };
    jmethodID called_id = NULL;
    *called = (struct member){0};
    jint depth = 0;
    for (jint batch = FIRST_BATCH;; depth += batch, batch = batch < LARGEST_BATCH ? 4 * batch : batch) {
        jvmtiFrameInfo *frames = arena_alloc(arena, (size_t)batch * sizeof *frames);
        jint count = 0;
        if (!frames || (*jvm.jvmti)->GetStackTrace(jvm.jvmti, NULL, depth, batch, frames, &count) != JVMTI_ERROR_NONE)
            return false;
        for (jint i = 0; i < count; i++) {
            if (!describe_class(jni, arena, frames[i].method, caller))
                continue;
            struct bytes owner = caller->method.owner;
            if (!java_names_is_lambda(owner) && !current_stack_is_library(jni, options, owner, caller->loader)) {
                jboolean obsolete = JNI_FALSE;
                (*jvm.jvmti)->IsMethodObsolete(jvm.jvmti, frames[i].method, &obsolete);
                caller->obsolete = obsolete;
                caller->line = line_of(frames[i]);
                return describe_method(arena, frames[i].method, &caller->method) &&
                       (!called_id || describe_method(arena, called_id, called));
            }
            if (!java_names_is_lambda(owner)) {
                called_id = frames[i].method;
                called->owner = owner;
            }
            if (caller->loader)
                (*jni)->DeleteLocalRef(jni, caller->loader);
        }
        if (count < batch)
            return false;
    }
}
