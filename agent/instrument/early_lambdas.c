#include "agent/instrument/early_lambdas.h"

#include "agent/base/context.h"
#include "agent/instrument/probe_classes.h"

#include <string.h>

// HotSpot warns, on standard output, when a native method of the JDK's is bound with no boot class near the top of the
// stack. Until the JVM has started it cannot be asked, but then it runs no other code.
static bool is_called_by_jdk(JNIEnv *jni) {
    enum {
        FRAMES = 3
    };
    jvmtiEnv *jvmti = jvm.jvmti;
    jvmtiFrameInfo frames[FRAMES];
    jint count = 0;
    if ((*jvmti)->GetStackTrace(jvmti, NULL, 0, FRAMES, frames, &count) == JVMTI_ERROR_WRONG_PHASE)
        return true;
    bool by_jdk = count == FRAMES;
    for (jint i = 0; i < count && by_jdk; i++) {
        jclass type = NULL;
        jobject loader = NULL;
        by_jdk = (*jvmti)->GetMethodDeclaringClass(jvmti, frames[i].method, &type) == JVMTI_ERROR_NONE &&
                 (*jvmti)->GetClassLoader(jvmti, type, &loader) == JVMTI_ERROR_NONE && !loader;
        (*jni)->DeleteLocalRef(jni, type);
    }
    return by_jdk;
}

void early_lambdas_see_class(JNIEnv *jni, const char *class_name, hidden_class_rewriter *rewrite) {
    if (!class_name || strcmp(class_name, "java/lang/invoke/InnerClassLambdaMetafactory") != 0 || !jni ||
        !probe_classes.tally || !is_called_by_jdk(jni))
        return;
    JNINativeMethod method = {"rewrite", "(Ljava/lang/Class;[B)[B", NULL};
    memcpy((void *)&method.fnPtr, (void *)&rewrite, sizeof rewrite);
    jfieldID is_bound = (*jni)->GetStaticFieldID(jni, probe_classes.tally, "rewritesEarly", "Z");
    if (is_bound && (*jni)->RegisterNatives(jni, probe_classes.tally, &method, 1) == JNI_OK)
        (*jni)->SetStaticBooleanField(jni, probe_classes.tally, is_bound, JNI_TRUE);
    jvm_threw(jni);
}
