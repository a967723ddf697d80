#include "agent/attach/candidates.h"

#include "agent/base/context.h"
#include "agent/frames/frame_roles.h"
#include "agent/frames/java_names.h"
#include "agent/instrument/operation_methods.h"
#include "agent/instrument/progress_line.h"
#include "classfile/instrument/jdk.h"
#include "classfile/instrument/rewrite.h"
#include "runtime/base/array.h"
#include "runtime/options/rules.h"

#include <fnmatch.h>
#include <stdlib.h>

enum {
    // If these are retransformed, JFR fails to instrument them again, and says so on the program's standard output.
    LAST_TO_RETRANSFORM_RECORDER_EVENTS = 21
};

struct candidate_search {
    const struct options *options;
    struct candidates *list;
    struct arena arena;
    bool recorder_runs;
};

// HotSpot refuses a class whose initialiser has failed.
static bool is_modifiable(jclass type) {
    jvmtiEnv *jvmti = jvm.jvmti;
    jboolean modifiable = JNI_FALSE;
    jint status = 0;
    return (*jvmti)->IsModifiableClass(jvmti, type, &modifiable) == JVMTI_ERROR_NONE && modifiable &&
           (*jvmti)->GetClassStatus(jvmti, type, &status) == JVMTI_ERROR_NONE && !(status & JVMTI_CLASS_STATUS_ERROR);
}

bool candidates_visit_loaded(JNIEnv *jni, bool (*visit)(JNIEnv *jni, jclass type, void *context), void *context) {
    jint count = 0;
    jclass *classes = NULL;
    if ((*jni)->PushLocalFrame(jni, 1) != JNI_OK) {
        jvm_threw(jni);
        return false;
    }
    bool whole = (*jvm.jvmti)->GetLoadedClasses(jvm.jvmti, &count, &classes) == JVMTI_ERROR_NONE;
    if (whole)
        jvm_expect_references(jni, count);
    for (jint i = 0; whole && i < count; i++)
        whole = !is_modifiable(classes[i]) || visit(jni, classes[i], context);
    jvm_free((void *)classes);
    (*jni)->PopLocalFrame(jni, NULL);
    return whole;
}

// Global references, because -Xcheck:jni of JDK 8 and 11 holds local ones against the hook that runs beneath them.
static bool add(JNIEnv *jni, struct candidate_search *search, struct candidate found) {
    struct candidates *list = search->list;
    if (!ARRAY_APPEND(list->items, list->count, found))
        return false;
    struct candidate *added = &list->items[list->count - 1];
    added->name = strdup(found.name);
    added->type = (*jni)->NewGlobalRef(jni, found.type);
    return added->name && added->type;
}

static bool is_applications(JNIEnv *jni, const struct options *options, jclass type, struct bytes name) {
    struct class_source source = {.jni = jni};
    (*jvm.jvmti)->GetClassLoader(jvm.jvmti, type, &source.loader);
    bool is_library = frame_roles_is_library(options, name, source);
    (*jni)->DeleteLocalRef(jni, source.loader);
    return !is_library;
}

static bool consider_named(JNIEnv *jni, struct candidate_search *search, jclass type, struct bytes name) {
    struct candidate found = {.type = type, .facts = klass_read(jni, type)};
    search->list->loaded_bytes += found.facts.metadata_bytes;
    // JDK 8 calls anonymous classes modifiable, and breaks them if it is taken at its word.
    bool anonymous = jvm.release == 8 && java_names_without_address(name).length < name.length;
    if (anonymous || !found.facts.has_code || bytes_start_with(name, REWRITE_PROBE_CLASS))
        return true;
    arena_reset(&search->arena);
    if (!(found.name = java_names_class(&search->arena, name)))
        return false;
    search->recorder_runs |= strcmp(found.name, "jdk.jfr.internal.PlatformRecorder") == 0;
    found.recorder_event =
        jvm.release > LAST_TO_RETRANSFORM_RECORDER_EVENTS && (fnmatch("jdk.jfr.events.*Event", found.name, 0) == 0 ||
                                                              fnmatch("jdk.internal.event.*Event", found.name, 0) == 0);
    const struct options *options = search->options;
    bool is_counted = options->count == COUNT_LINES
                          ? rules_rewrites(options, found.name) && is_applications(jni, options, type, name)
                          : options->allocations && (jdk_owns(name, false) || rules_rewrites(options, found.name));
    bool wanted =
        is_counted || progress_line_concerns(options, found.name) || operation_methods_concern(options, found.name);
    return !wanted || add(jni, search, found);
}

static bool consider(JNIEnv *jni, jclass type, void *search) {
    char *signature = NULL;
    bool considered = (*jvm.jvmti)->GetClassSignature(jvm.jvmti, type, &signature, NULL) == JVMTI_ERROR_NONE &&
                      consider_named(jni, search, type, java_names_of_signature(signature));
    jvm_free(signature);
    return considered;
}

static int most_compiled_first(const void *left, const void *right) {
    const struct candidate *one = left;
    const struct candidate *other = right;
    int order = (int)other->facts.compiled_methods - (int)one->facts.compiled_methods;
    return order ? order : strcmp(one->name, other->name);
}

bool candidates_list(JNIEnv *jni, const struct options *options, struct candidates *list) {
    *list = (struct candidates){0};
    struct candidate_search search = {.options = options, .list = list};
    bool whole = candidates_visit_loaded(jni, consider, &search);
    arena_release(&search.arena);
    for (size_t i = 0; i < list->count; i++)
        list->items[i].recorder_event &= search.recorder_runs;
    // For each class that it replaces, JDK 8 patches every compiled method that it has not yet discarded. Only the very
    // first redefinition in a JVM discards them all at once.
    if (whole && list->count)
        qsort(list->items, list->count, sizeof *list->items, most_compiled_first);
    return whole;
}

void candidates_free(JNIEnv *jni, struct candidates *list) {
    for (size_t i = 0; i < list->count; i++) {
        (*jni)->DeleteGlobalRef(jni, list->items[i].type);
        free(list->items[i].name);
    }
    free(list->items);
}
