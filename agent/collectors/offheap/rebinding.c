#include "agent/collectors/offheap/rebinding.h"

#include "agent/base/context.h"
#include "agent/instrument/probe_classes.h"
#include "agent/jvm/hotspot.h"
#include "agent/jvm/method_version.h"

typedef void (*native_function)(void);

// JNI cannot say what a method is bound to. HotSpot keeps that just after its record of the method.
static native_function bound_function(jmethodID method) {
    const char *record = *(const char *const volatile *)(const void *)method;
    return *(const volatile native_function *)(const void *)(record + hotspot_size("Method"));
}

static bool bind_to(JNIEnv *jni, const struct rebinding *rebinding, native_function function) {
    return probe_classes_bind(jni, rebinding->owner, rebinding->name, rebinding->descriptor, function);
}

static bool unwrap(void *subject) {
    struct rebinding *rebinding = subject;
    rebinding->is_wrapped =
        bound_function(rebinding->method) != rebinding->wrapper || !bind_to(jvm_jni(), rebinding, rebinding->original);
    return !rebinding->is_wrapped;
}

bool rebinding_wrap(JNIEnv *jni, const char *class_name, struct rebinding *rebinding) {
    // It is still listed from an earlier run, under another tool's wrapper.
    if (rebinding->is_wrapped)
        return true;
    if (jvm.release > METHOD_VERSION_LAST_BY_ADDRESS || hotspot_size("Method") <= 0)
        return false;
    if (!rebinding->owner) {
        jclass owner = hotspot_find_class(jni, class_name, NULL);
        rebinding->method = owner ? (*jni)->GetMethodID(jni, owner, rebinding->name, rebinding->descriptor) : NULL;
        if (jvm_threw(jni) || !rebinding->method || !(rebinding->owner = (*jni)->NewGlobalRef(jni, owner)))
            return false;
    }
    __atomic_store_n(&rebinding->original, bound_function(rebinding->method), __ATOMIC_SEQ_CST);
    if (!bind_to(jni, rebinding, rebinding->wrapper))
        return false;
    rebinding->is_wrapped = true;
    rebinding->entry.name = rebinding->name;
    rebinding->entry.undo = unwrap;
    rebinding->entry.subject = rebinding;
    undo_add(&rebinding->entry);
    return true;
}
