#include "agent/collectors/live/probe_switches.h"

#include "agent/base/context.h"
#include "agent/jvm/hotspot.h"
#include "runtime/survival/probe_policy.h"

#define HANDLE "Ljava/lang/invoke/MethodHandle;"

static jobjectArray switches;
static jintArray owner_array;
static jobject targets[2]; // enabled, disabled
static jmethodID set_target;
// The JIT takes an owner for a constant too, so a switch keeps its first one.
static uint32_t owners[PROBE_SWITCHES];

// Any two handles of one type will do.
static bool make_targets(JNIEnv *jni, jclass probes) {
    jclass handles = hotspot_find_class(jni, "java/lang/invoke/MethodHandles", NULL);
    jclass object = handles ? hotspot_find_class(jni, "java/lang/Object", NULL) : NULL;
    jmethodID constant =
        object ? (*jni)->GetStaticMethodID(jni, handles, "constant", "(Ljava/lang/Class;Ljava/lang/Object;)" HANDLE)
               : NULL;
    for (size_t i = 0; constant && i < 2; i++) {
        jobject target = (*jni)->CallStaticObjectMethod(jni, handles, constant, object, i ? object : probes);
        if ((*jni)->ExceptionCheck(jni) || !(targets[i] = (*jni)->NewGlobalRef(jni, target)))
            return false;
    }
    return constant != NULL;
}

static jobjectArray make_switches(JNIEnv *jni) {
    jclass type = hotspot_find_class(jni, "java/lang/invoke/MutableCallSite", NULL);
    set_target = type ? (*jni)->GetMethodID(jni, type, "setTarget", "(" HANDLE ")V") : NULL;
    jmethodID constructor = set_target ? (*jni)->GetMethodID(jni, type, "<init>", "(" HANDLE ")V") : NULL;
    jobjectArray array = constructor ? (*jni)->NewObjectArray(jni, PROBE_SWITCHES, type, NULL) : NULL;
    for (jsize i = 0; array && i < PROBE_SWITCHES; i++) {
        jobject call_site = (*jni)->NewObject(jni, type, constructor, targets[false]);
        if ((*jni)->ExceptionCheck(jni))
            return NULL;
        (*jni)->SetObjectArrayElement(jni, array, i, call_site);
        (*jni)->DeleteLocalRef(jni, call_site);
        if ((*jni)->ExceptionCheck(jni))
            return NULL;
    }
    return array;
}

static bool publish(JNIEnv *jni, jclass probes, const char *name, const char *descriptor, jobject value) {
    jfieldID field = (*jni)->GetStaticFieldID(jni, probes, name, descriptor);
    if (field)
        (*jni)->SetStaticObjectField(jni, probes, field, value);
    return field != NULL;
}

bool probe_switches_prepare(JNIEnv *jni, jclass probes) {
    enum {
        LOCAL_REFERENCES = 16
    };
    if (switches)
        return true;
    if ((*jni)->PushLocalFrame(jni, LOCAL_REFERENCES) == JNI_OK) {
        jobjectArray made = make_targets(jni, probes) ? make_switches(jni) : NULL;
        jintArray numbers = made ? (*jni)->NewIntArray(jni, PROBE_SWITCHES) : NULL;
        if (numbers && (owner_array = (*jni)->NewGlobalRef(jni, numbers)) &&
            publish(jni, probes, "switchOwners", "[I", numbers) &&
            publish(jni, probes, "disabled", HANDLE, targets[true]) &&
            publish(jni, probes, "switches", "[Ljava/lang/invoke/MutableCallSite;", made))
            switches = (*jni)->NewGlobalRef(jni, made);
        (*jni)->PopLocalFrame(jni, NULL);
    }
    return !jvm_threw(jni) && switches;
}

bool probe_switches_set(void *context, uint32_t probe, bool disabled) {
    JNIEnv *jni = context;
    jsize index = (jsize)(probe % PROBE_SWITCHES);
    if (!probe || (owners[index] && owners[index] != probe))
        return false;
    owners[index] = probe;
    (*jni)->SetIntArrayRegion(jni, owner_array, index, 1, &(jint){(jint)probe});
    jobject call_site = jvm_threw(jni) ? NULL : (*jni)->GetObjectArrayElement(jni, switches, index);
    if (jvm_threw(jni) || !call_site)
        return false;
    (*jni)->CallVoidMethod(jni, call_site, set_target, targets[disabled]);
    bool changed = !jvm_threw(jni);
    (*jni)->DeleteLocalRef(jni, call_site);
    return changed;
}
