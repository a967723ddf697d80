#include "agent/collectors/operations/running_totals.h"

#include "agent/base/context.h"
#include "agent/instrument/probe_classes.h"
#include "runtime/counting/counters.h"

// Retransforming a class discards its compiled methods, and every method that has inlined one.
static bool discard_compiled_probes(JNIEnv *jni) {
    static jvmtiEnv *jvmti;
    if (!jvmti && (*jvm.vm)->GetEnv(jvm.vm, (void **)&jvmti, JVMTI_VERSION_1_2) != JNI_OK)
        return false;
    jclass counts = (*jni)->FindClass(jni, "java/lang/JTallyCounts");
    bool discarded =
        counts &&
        (*jvmti)->AddCapabilities(jvmti, &(jvmtiCapabilities){.can_retransform_classes = 1}) == JVMTI_ERROR_NONE &&
        (*jvmti)->RetransformClasses(jvmti, 1, &counts) == JVMTI_ERROR_NONE;
    return !jvm_threw(jni) && discarded;
}

bool running_totals_switch(JNIEnv *jni, bool on) {
    jclass tally = probe_classes.tally;
    if (!tally)
        return !on;
    jfieldID field = (*jni)->GetStaticFieldID(jni, tally, "summing", "I");
    if (jvm_threw(jni) || !field)
        return false;
    jint before = (*jni)->GetStaticIntField(jni, tally, field);
    jint wanted = on ? COUNTERS_SUMMED : COUNTERS_NOT_SUMMED;
    if (before == wanted)
        return true;
    (*jni)->SetStaticIntField(jni, tally, field, wanted);
    if (discard_compiled_probes(jni))
        return true;
    (*jni)->SetStaticIntField(jni, tally, field, before);
    return false;
}
