#include "agent/collectors/allocations/natives.h"

#include "agent/base/context.h"
#include "agent/base/undo.h"
#include "agent/collectors/allocations/bridge.h"
#include "agent/collectors/allocations/jni_counts.h"
#include "agent/collectors/allocations/jni_table.h"
#include "agent/instrument/records.h"
#include "agent/instrument/uncounted.h"
#include "agent/jvm/hotspot.h"
#include "runtime/options/rules.h"

#include <dlfcn.h>

#define NEW_INSTANCE "(Ljava/lang/reflect/Constructor;[Ljava/lang/Object;)Ljava/lang/Object;"

static jobject (*jvm_new_instance)(JNIEnv *, jobject, jobjectArray);
static jclass invocation_target_exception;
static jfieldID constructor_class;
static _Atomic uint32_t new_instance_site; // 0 while not counting

// The object exists if its constructor ran, whether or not that threw.
static jobject JNICALL new_instance(JNIEnv *jni, jclass self, jobject constructor, jobjectArray arguments) {
    (void)self;
    uint32_t site = new_instance_site;
    if (!site)
        return jvm_new_instance(jni, constructor, arguments);
    jint caller = bridge_caller(jni);
    if ((*jni)->ExceptionCheck(jni))
        return NULL;
    jclass type = (*jni)->GetObjectField(jni, constructor, constructor_class);
    bridge_announce(jni, type);
    if ((*jni)->ExceptionCheck(jni))
        return NULL;
    jobject made = jvm_new_instance(jni, constructor, arguments);
    jthrowable thrown = (*jni)->ExceptionOccurred(jni);
    if (thrown)
        (*jni)->ExceptionClear(jni);
    if (!thrown || (*jni)->IsInstanceOf(jni, thrown, invocation_target_exception)) {
        bridge_set_caller(jni, caller);
        if (!jvm_threw(jni))
            bridge_count(jni, site, type, 0);
        jvm_threw(jni);
    }
    if (thrown)
        jvm_throw_again(jni, thrown);
    return made;
}

static struct accessor {
    const char *name, *jdk_function;
    jclass bound; // a global reference, or NULL while the JDK's function is in place
} accessors[] = {
    {"sun/reflect/NativeConstructorAccessorImpl", "Java_sun_reflect_NativeConstructorAccessorImpl_newInstance0", NULL},
    {"jdk/internal/reflect/NativeConstructorAccessorImpl",
     "Java_jdk_internal_reflect_NativeConstructorAccessorImpl_newInstance0", NULL},
    {"jdk/internal/reflect/DirectConstructorHandleAccessor$NativeAccessor",
     "Java_jdk_internal_reflect_DirectConstructorHandleAccessor_00024NativeAccessor_newInstance0", NULL},
};

enum {
    ACCESSORS = sizeof accessors / sizeof *accessors
};

// UnregisterNatives would leave the method unbound for a moment, while the program may be calling it.
static bool unbind_accessors(void *unused) {
    (void)unused;
    JNIEnv *jni = jvm_jni();
    void *library = dlopen("libjava.so", RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        return false;
    bool all = true;
    for (struct accessor *accessor = accessors; accessor < accessors + ACCESSORS; accessor++) {
        void (*function)(void) = accessor->bound ? (void (*)(void))dlsym(library, accessor->jdk_function) : NULL;
        if (function && probe_classes_bind(jni, accessor->bound, "newInstance0", NEW_INSTANCE, function)) {
            (*jni)->DeleteGlobalRef(jni, accessor->bound);
            accessor->bound = NULL;
        }
        all &= !accessor->bound;
    }
    dlclose(library);
    return all;
}

static bool bind_accessors(JNIEnv *jni) {
    static struct undo_entry entry = {.name = "the wrapper of Constructor.newInstance", .undo = unbind_accessors};
    jvm_new_instance = (jobject(*)(JNIEnv *, jobject, jobjectArray))hotspot_function("JVM_NewInstanceFromConstructor");
    jclass exception = hotspot_find_class(jni, "java/lang/reflect/InvocationTargetException", NULL);
    jclass constructor = jvm_threw(jni) ? NULL : (*jni)->FindClass(jni, "java/lang/reflect/Constructor");
    constructor_class = constructor ? (*jni)->GetFieldID(jni, constructor, "clazz", "Ljava/lang/Class;") : NULL;
    if (jvm_threw(jni) || !constructor_class || !jvm_new_instance)
        return false;
    if (!invocation_target_exception)
        invocation_target_exception = (*jni)->NewGlobalRef(jni, exception);
    jclass (*find_boot_class)(JNIEnv *, const char *) =
        (jclass(*)(JNIEnv *, const char *))hotspot_function("JVM_FindClassFromBootLoader");
    bool bound = false;
    for (struct accessor *accessor = accessors; find_boot_class && accessor < accessors + ACCESSORS; accessor++) {
        jclass type = accessor->bound ? NULL : find_boot_class(jni, accessor->name);
        if (!jvm_threw(jni) && type &&
            probe_classes_bind(jni, type, "newInstance0", NEW_INSTANCE, (void (*)(void))new_instance))
            accessor->bound = (*jni)->NewGlobalRef(jni, type);
        bound |= accessor->bound != NULL;
    }
    undo_add(&entry);
    return bound;
}

static uint32_t number_site(const struct options *options, const char *owner, const char *name) {
    struct method method = {.name = bytes_of(name)};
    return records_add(NULL, options, &(struct site_owner){.class_name = bytes_of(owner), .library = true},
                       &(struct site){.method = &method, .kind = SITE_ANY_TYPE}, 1);
}

void natives_wrap(JNIEnv *jni, const struct options *options) {
    if (!jni_table_wrap(jni))
        uncounted_add("native methods", "this JVM does not let JNI be wrapped");
    if (!options->reflect || !rules_rewrites(options, "java.lang.reflect.Constructor"))
        return;
    if (bind_accessors(jni))
        new_instance_site = number_site(options, "java/lang/reflect/Constructor", "newInstance");
    if (!new_instance_site)
        uncounted_add("java.lang.reflect.Constructor.newInstance", "this JDK constructs in an unknown way");
}

void natives_unwrap(void) {
    new_instance_site = 0;
    jni_counts_stop();
}
