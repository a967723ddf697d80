#include "agent/instrument/retransform.h"

#include "agent/base/context.h"
#include "agent/base/log.h"
#include "agent/instrument/java_names.h"
#include "agent/instrument/uncounted.h"
#include "classfile/instrument/rewrite.h"
#include "runtime/options/rules.h"

#include <stdio.h>

struct batch {
    jvmtiEnv *jvmti;
    JNIEnv *jni;
    const struct options *options;
    struct arena arena;
    bool any_refused;
};

// The dotted name of a class that can and should be retransformed, or NULL. It lives until the next call.
static const char *candidate_name(struct batch *batch, jclass type) {
    jvmtiEnv *jvmti = batch->jvmti;
    jboolean modifiable = JNI_FALSE;
    jint status = 0;
    char *signature = NULL;
    // HotSpot refuses a class whose initialiser has failed.
    if ((*jvmti)->IsModifiableClass(jvmti, type, &modifiable) != JVMTI_ERROR_NONE || !modifiable ||
        (*jvmti)->GetClassStatus(jvmti, type, &status) != JVMTI_ERROR_NONE || (status & JVMTI_CLASS_STATUS_ERROR) ||
        (*jvmti)->GetClassSignature(jvmti, type, &signature, NULL) != JVMTI_ERROR_NONE)
        return NULL;
    arena_reset(&batch->arena);
    struct bytes name = java_names_of_signature(signature);
    // JDK 8 calls anonymous classes modifiable, and breaks them if it is taken at its word.
    bool anonymous = jvm.release == 8 && java_names_without_address(name).length < name.length;
    bool ordinary = !anonymous && !bytes_start_with(name, REWRITE_PROBE_CLASS);
    const char *dotted = ordinary ? java_names_class(&batch->arena, name) : NULL;
    bool wanted = dotted && (rewrite_is_jdk_class(name, false) || rules_rewrites(batch->options, dotted));
    jvm_free(signature);
    return wanted ? dotted : NULL;
}

static void refuse(struct batch *batch, const char *subject, const char *reason) {
    batch->any_refused = true;
    uncounted_add(subject, reason);
}

// One class that fails takes its whole batch with it, so halve until it stands alone.
// NOLINTNEXTLINE(misc-no-recursion): as deep as the logarithm of the count
static void retransform(struct batch *batch, const jclass *classes, jint count, bool singly) {
    jvmtiEnv *jvmti = batch->jvmti;
    jvmtiError error = singly && count > 1 ? JVMTI_ERROR_INTERNAL : (*jvmti)->RetransformClasses(jvmti, count, classes);
    jvm_threw(batch->jni);
    if (error != JVMTI_ERROR_NONE && error != JVMTI_ERROR_WRONG_PHASE && count > 1) {
        retransform(batch, classes, count / 2, singly);
        retransform(batch, classes + count / 2, count - count / 2, singly);
    } else if (count == 1 && (singly || error != JVMTI_ERROR_NONE)) {
        const char *name = candidate_name(batch, classes[0]);
        char reason[64];
        (void)snprintf(reason, sizeof reason, "the JVM would not retransform it (JVMTI error %d)", (int)error);
        if (error != JVMTI_ERROR_NONE)
            refuse(batch, name, reason);
        else if (name)
            log_line("Redefined %s", name);
    }
}

// Global references, because -Xcheck:jni of JDK 8 and 11 holds local ones against the hook that runs beneath them.
// NULL if the JVM will not list its classes.
static jclass *list_candidates(struct batch *batch, jint *count) {
    JNIEnv *jni = batch->jni;
    jint loaded = 0;
    jclass *classes = NULL;
    if ((*jni)->PushLocalFrame(jni, 1) != JNI_OK) {
        jvm_threw(jni);
        return NULL;
    }
    if ((*batch->jvmti)->GetLoadedClasses(batch->jvmti, &loaded, &classes) == JVMTI_ERROR_NONE)
        jvm_expect_references(jni, loaded);
    for (jint i = 0; classes && i < loaded; i++) {
        const char *name = candidate_name(batch, classes[i]);
        jclass kept = name ? (*jni)->NewGlobalRef(jni, classes[i]) : NULL;
        if (kept)
            classes[(*count)++] = kept;
        else if (name)
            refuse(batch, name, "out of memory");
    }
    (*jni)->PopLocalFrame(jni, NULL);
    return classes;
}

bool retransform_all(jvmtiEnv *jvmti, JNIEnv *jni, const struct options *options) {
    struct batch batch = {.jvmti = jvmti, .jni = jni, .options = options};
    jint count = 0;
    jclass *classes = list_candidates(&batch, &count);
    if (classes) {
        retransform(&batch, classes, count, options->verbose_redefinition);
        for (jint i = 0; i < count; i++)
            (*jni)->DeleteGlobalRef(jni, classes[i]);
        jvm_free((void *)classes);
    } else {
        refuse(&batch, "<the classes already loaded>", "the JVM would not list them");
    }
    arena_release(&batch.arena);
    return !batch.any_refused;
}
