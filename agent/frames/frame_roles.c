#include "agent/frames/frame_roles.h"

#include "agent/base/context.h"
#include "agent/frames/java_names.h"
#include "agent/origin/app.h"
#include "classfile/instrument/jdk.h"
#include "classfile/instrument/policy.h"
#include "runtime/options/rules.h"

static bool is_platform_loader(JNIEnv *jni, jobject loader) {
    return jvm_is_of_class(jni, loader,
                           jvm.release > 8 ? "Ljdk/internal/loader/ClassLoaders$PlatformClassLoader;"
                                           : "Lsun/misc/Launcher$ExtClassLoader;");
}

static bool is_library_by_options(JNIEnv *jni, const struct options *options, struct bytes class_name, jobject loader) {
    if (options->app.count && !app_holds(jni, class_name, loader))
        return true;
    if (options->library.count == 0)
        return false;
    struct arena arena = {0};
    const char *name = java_names_class(&arena, class_name);
    bool library = name && rules_is_library(options, name);
    arena_release(&arena);
    return library;
}

bool frame_roles_is_library(const struct options *options, struct bytes class_name, struct class_source source) {
    return jdk_owns(class_name, false) ||
           (jdk_owns(class_name, true) &&
            (source.loader ? is_platform_loader(source.jni, source.loader) : !source.is_foreign_loader)) ||
           is_library_by_options(source.jni, options, class_name, source.loader);
}

static bool holds(struct bytes name, const char *part) {
    return memmem(name.data, name.length, part, strlen(part)) != NULL;
}

static bool is_generated(const struct member *method) {
    struct bytes owner = method->owner;
    return java_names_without_address(owner).length < owner.length ||
           (bytes_start_with(owner, "java/lang/invoke/") &&
            (holds(owner, "$Holder") || holds(owner, "/LambdaForm$"))) ||
           (bytes_start_with(owner, "java/lang/invoke/MethodHandle") &&
            (bytes_start_with(method->name, "linkTo") || bytes_start_with(method->name, "invokeBasic")));
}

static bool is_tracked(const struct options *options, const struct member *method) {
    if (!method->name.length || !options->callers || !rules_tracks_any(options))
        return false;
    struct arena arena = {0};
    const char *class_name = java_names_class(&arena, method->owner);
    const char *name = bytes_to_utf8(&arena, method->name);
    bool tracked = class_name && name && rules_tracks(options, class_name, name);
    arena_release(&arena);
    return tracked;
}

enum frame_role frame_roles_of(const struct options *options, const struct member *method, struct class_source source) {
    if (bytes_start_with(method->owner, REWRITE_PROBE_CLASS))
        return FRAME_AGENT;
    bool library = frame_roles_is_library(options, method->owner, source);
    if (java_names_is_lambda(method->owner))
        return library ? FRAME_LIBRARY_LAMBDA : FRAME_LAMBDA;
    if (!library)
        return is_tracked(options, method) ? FRAME_TRACKED : FRAME_PROGRAM;
    if (!jdk_may_own(method->owner))
        return FRAME_LIBRARY;
    return is_generated(method) ? FRAME_GENERATED : FRAME_JDK;
}
