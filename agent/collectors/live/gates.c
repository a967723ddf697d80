#include "agent/collectors/live/gates.h"

#include "agent/base/context.h"
#include "agent/jvm/hotspot.h"
#include "runtime/survival/sources.h"

#define HANDLE "Ljava/lang/invoke/MethodHandle;"

static jobjectArray gates;
static jintArray owner_array;
static jobject targets[2]; // open, closed
static jmethodID set_target;
// The JIT takes an owner for a constant too, so a gate keeps its first one.
static uint32_t owners[SOURCES_GATES];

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

static jobjectArray make_gates(JNIEnv *jni) {
    jclass type = hotspot_find_class(jni, "java/lang/invoke/MutableCallSite", NULL);
    set_target = type ? (*jni)->GetMethodID(jni, type, "setTarget", "(" HANDLE ")V") : NULL;
    jmethodID constructor = set_target ? (*jni)->GetMethodID(jni, type, "<init>", "(" HANDLE ")V") : NULL;
    jobjectArray array = constructor ? (*jni)->NewObjectArray(jni, SOURCES_GATES, type, NULL) : NULL;
    for (jsize i = 0; array && i < SOURCES_GATES; i++) {
        jobject gate = (*jni)->NewObject(jni, type, constructor, targets[false]);
        if ((*jni)->ExceptionCheck(jni))
            return NULL;
        (*jni)->SetObjectArrayElement(jni, array, i, gate);
        (*jni)->DeleteLocalRef(jni, gate);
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

bool gates_prepare(JNIEnv *jni, jclass probes) {
    enum {
        LOCAL_REFERENCES = 16
    };
    if (gates)
        return true;
    if ((*jni)->PushLocalFrame(jni, LOCAL_REFERENCES) == JNI_OK) {
        jobjectArray made = make_targets(jni, probes) ? make_gates(jni) : NULL;
        jintArray numbers = made ? (*jni)->NewIntArray(jni, SOURCES_GATES) : NULL;
        if (numbers && (owner_array = (*jni)->NewGlobalRef(jni, numbers)) &&
            publish(jni, probes, "gateOwners", "[I", numbers) &&
            publish(jni, probes, "closed", HANDLE, targets[true]) &&
            publish(jni, probes, "gates", "[Ljava/lang/invoke/MutableCallSite;", made))
            gates = (*jni)->NewGlobalRef(jni, made);
        (*jni)->PopLocalFrame(jni, NULL);
    }
    return !jvm_threw(jni) && gates;
}

bool gates_set_closed(void *context, uint32_t source, bool closed) {
    JNIEnv *jni = context;
    jsize index = (jsize)(source % SOURCES_GATES);
    if (!source || (owners[index] && owners[index] != source))
        return false;
    owners[index] = source;
    (*jni)->SetIntArrayRegion(jni, owner_array, index, 1, &(jint){(jint)source});
    jobject gate = jvm_threw(jni) ? NULL : (*jni)->GetObjectArrayElement(jni, gates, index);
    if (jvm_threw(jni) || !gate)
        return false;
    (*jni)->CallVoidMethod(jni, gate, set_target, targets[closed]);
    bool changed = !jvm_threw(jni);
    (*jni)->DeleteLocalRef(jni, gate);
    return changed;
}
