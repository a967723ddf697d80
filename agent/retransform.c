#include "agent/retransform.h"

#include "agent/hook.h"
#include "agent/log.h"
#include "agent/names.h"
#include "agent/session.h"
#include "classfile/rewrite.h"
#include "runtime/rules.h"

#include <stdio.h>

struct batch {
    jvmtiEnv *jvmti;
    JNIEnv *jni;
    const struct options *options;
    struct arena arena;
};

// The dotted name of a class that can and should be retransformed, or NULL. It lives until the next call.
static const char *candidate_name(struct batch *batch, jclass type) {
    jvmtiEnv *jvmti = batch->jvmti;
    jboolean modifiable = JNI_FALSE;
    char *signature = NULL;
    if ((*jvmti)->IsModifiableClass(jvmti, type, &modifiable) != JVMTI_ERROR_NONE || !modifiable ||
        (*jvmti)->GetClassSignature(jvmti, type, &signature, NULL) != JVMTI_ERROR_NONE)
        return NULL;
    arena_reset(&batch->arena);
    struct bytes name = names_of_signature(signature);
    // JDK 8 calls anonymous classes modifiable, and breaks them if it is taken at its word.
    bool ordinary = names_without_address(name).length == name.length && !bytes_start_with(name, REWRITE_PROBE_CLASS);
    const char *dotted = ordinary ? names_class(&batch->arena, name) : NULL;
    bool wanted = dotted && (rewrite_is_jdk_class(name, false) || rules_rewrites(batch->options, dotted));
    session_free(signature);
    return wanted ? dotted : NULL;
}

// One class that fails takes its whole batch with it, so halve until it stands alone.
// NOLINTNEXTLINE(misc-no-recursion): as deep as the logarithm of the count
static void retransform(struct batch *batch, const jclass *classes, jint count, bool singly) {
    jvmtiEnv *jvmti = batch->jvmti;
    jvmtiError error = singly && count > 1 ? JVMTI_ERROR_INTERNAL : (*jvmti)->RetransformClasses(jvmti, count, classes);
    session_threw(batch->jni);
    if (error != JVMTI_ERROR_NONE && error != JVMTI_ERROR_WRONG_PHASE && count > 1) {
        retransform(batch, classes, count / 2, singly);
        retransform(batch, classes + count / 2, count - count / 2, singly);
    } else if (count == 1 && (singly || error != JVMTI_ERROR_NONE)) {
        const char *name = candidate_name(batch, classes[0]);
        char reason[64];
        (void)snprintf(reason, sizeof reason, "the JVM would not retransform it (JVMTI error %d)", (int)error);
        if (error != JVMTI_ERROR_NONE)
            hook_list_uncounted(name, reason);
        else if (name)
            log_line("Redefined %s", name);
    }
}

void retransform_all(jvmtiEnv *jvmti, JNIEnv *jni, const struct options *options) {
    struct batch batch = {jvmti, jni, options, {0}};
    jint loaded = 0;
    jclass *classes = NULL;
    if ((*jni)->PushLocalFrame(jni, 1) != JNI_OK) {
        session_threw(jni);
        return;
    }
    if ((*jvmti)->GetLoadedClasses(jvmti, &loaded, &classes) == JVMTI_ERROR_NONE) {
        jint count = 0;
        for (jint i = 0; i < loaded; i++)
            if (candidate_name(&batch, classes[i]))
                classes[count++] = classes[i];
        retransform(&batch, classes, count, options->verbose && options->verbose_redefinition);
        session_free((void *)classes);
    } else {
        hook_list_uncounted("<the classes already loaded>", "the JVM would not list them");
    }
    (*jni)->PopLocalFrame(jni, NULL);
    arena_release(&batch.arena);
}
