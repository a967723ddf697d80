#include "agent/collectors/lines/crossings.h"

#include "agent/base/context.h"
#include "agent/frames/frame_roles.h"
#include "agent/frames/java_names.h"
#include "agent/instrument/initialised.h"
#include "agent/instrument/probe_classes.h"
#include "agent/jvm/loaded_classes.h"
#include "classfile/instrument/jdk.h"
#include "classfile/instrument/metering.h"
#include "runtime/base/array.h"
#include "runtime/options/rules.h"

#include <stdlib.h>

enum {
    LOCAL_REFERENCES = 16
};

struct supertype {
    jclass type;
    char *signature;
    bool has_probes;
};

// A class, with all that it extends and implements.
struct hierarchy {
    JNIEnv *jni;
    const struct options *options;
    struct supertype *types;
    size_t count, with_probes;
};

static jvmtiEnv *environment;
static jbyteArray flags; // JTallyLines.CROSSES

static bool has_probes(const struct hierarchy *hierarchy, jclass type, struct bytes name) {
    if (jdk_owns(name, false) || java_names_is_lambda(name) || java_names_without_address(name).length < name.length)
        return false;
    struct class_source source = {.jni = hierarchy->jni};
    (*environment)->GetClassLoader(environment, type, &source.loader);
    struct arena arena = {0};
    bool has = !frame_roles_is_library(hierarchy->options, name, source);
    const char *dotted = has ? java_names_class(&arena, name) : NULL;
    has = dotted && rules_rewrites(hierarchy->options, dotted);
    arena_release(&arena);
    (*hierarchy->jni)->DeleteLocalRef(hierarchy->jni, source.loader);
    return has;
}

static void add(struct hierarchy *hierarchy, jclass type) {
    for (size_t i = 0; i < hierarchy->count; i++)
        if ((*hierarchy->jni)->IsSameObject(hierarchy->jni, hierarchy->types[i].type, type))
            return;
    struct supertype found = {.type = type};
    if ((*environment)->GetClassSignature(environment, type, &found.signature, NULL) != JVMTI_ERROR_NONE)
        return;
    found.has_probes = has_probes(hierarchy, type, java_names_of_signature(found.signature));
    if (ARRAY_APPEND(hierarchy->types, hierarchy->count, found))
        hierarchy->with_probes += found.has_probes;
    else
        jvm_free(found.signature);
}

static void add_supertypes(struct hierarchy *hierarchy, jclass type) {
    JNIEnv *jni = hierarchy->jni;
    jint count = 0;
    jclass *interfaces = NULL;
    if ((*environment)->GetImplementedInterfaces(environment, type, &count, &interfaces) != JVMTI_ERROR_NONE)
        count = 0;
    jvm_expect_references(jni, count + LOCAL_REFERENCES);
    for (jint i = 0; i < count; i++)
        add(hierarchy, interfaces[i]);
    jvm_free((void *)interfaces);
    jclass parent = (*jni)->GetSuperclass(jni, type);
    if (parent)
        add(hierarchy, parent);
}

static bool may_allocate(struct member method) {
    if (bytes_equal(method.owner, "java/lang/Object"))
        return bytes_equal(method.name, "toString") || bytes_equal(method.name, "clone") ||
               bytes_equal(method.name, "wait");
    return !bytes_start_with(method.name, "<") && !jdk_is_harmless(&method);
}

static void flag_method(const struct hierarchy *hierarchy, const struct supertype *owner, jmethodID method) {
    jint access = 0;
    char *name = NULL;
    if ((*environment)->GetMethodModifiers(environment, method, &access) != JVMTI_ERROR_NONE ||
        (owner->has_probes ? !(access & ACCESS_NATIVE) : access & (ACCESS_ABSTRACT | ACCESS_PRIVATE)) ||
        (*environment)->GetMethodName(environment, method, &name, NULL, NULL) != JVMTI_ERROR_NONE)
        return;
    bool allocates = may_allocate((struct member){java_names_of_signature(owner->signature), bytes_of(name), {0}});
    for (size_t i = 0; allocates && i < hierarchy->count; i++) {
        if (!hierarchy->types[i].has_probes)
            continue;
        jsize slot = metering_slot(java_names_of_signature(hierarchy->types[i].signature), bytes_of(name));
        (*hierarchy->jni)->SetByteArrayRegion(hierarchy->jni, flags, slot, 1, &(jbyte){1});
    }
    jvm_free(name);
}

static void flag_methods(const struct hierarchy *hierarchy, const struct supertype *owner) {
    jint count = 0;
    jmethodID *methods = NULL;
    if ((*environment)->GetClassMethods(environment, owner->type, &count, &methods) != JVMTI_ERROR_NONE)
        return;
    for (jint i = 0; i < count; i++)
        flag_method(hierarchy, owner, methods[i]);
    jvm_free((void *)methods);
}

static void see_class(JNIEnv *jni, const struct options *options, jclass type) {
    if ((*jni)->PushLocalFrame(jni, LOCAL_REFERENCES) != JNI_OK) {
        jvm_threw(jni);
        return;
    }
    struct hierarchy hierarchy = {.jni = jni, .options = options};
    jobject loader = NULL;
    (*environment)->GetClassLoader(environment, type, &loader);
    if (loader)
        add(&hierarchy, type);
    for (size_t i = 0; i < hierarchy.count; i++)
        add_supertypes(&hierarchy, hierarchy.types[i].type);
    for (size_t i = 0; hierarchy.with_probes && i < hierarchy.count; i++)
        flag_methods(&hierarchy, &hierarchy.types[i]);
    for (size_t i = 0; i < hierarchy.count; i++)
        jvm_free(hierarchy.types[i].signature);
    free(hierarchy.types);
    (*jni)->PopLocalFrame(jni, NULL);
}

static void JNICALL on_class_prepare(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jclass type) {
    (void)thread;
    char *signature = NULL;
    if ((*jvmti)->GetClassSignature(jvmti, type, &signature, NULL) == JVMTI_ERROR_NONE)
        initialised_add(java_names_of_signature(signature));
    jvm_free(signature);
    const struct options *options = context_enter();
    if (!options)
        return;
    see_class(jni, options, type);
    context_leave();
}

static void see_loaded_class(JNIEnv *jni, const struct loaded_class *loaded, void *options) {
    if (loaded->loader)
        see_class(jni, *(const struct options **)options, loaded->type);
}

bool crossings_start(JNIEnv *jni, const struct options *options) {
    if (!flags) {
        jfieldID field = (*jni)->GetStaticFieldID(jni, probe_classes.tally, "CROSSES", "[B");
        if (jvm_threw(jni))
            return false;
        flags = (*jni)->NewGlobalRef(jni, (*jni)->GetStaticObjectField(jni, probe_classes.tally, field));
    }
    if (!environment)
        environment = jvm_new_environment(NULL, &(jvmtiEventCallbacks){.ClassPrepare = on_class_prepare});
    return flags && environment && jvm_switch_event(environment, JVMTI_EVENT_CLASS_PREPARE, true) &&
           loaded_classes_visit(jni, see_loaded_class, (void *)&options);
}

void crossings_stop(void) {
    if (environment)
        jvm_switch_event(environment, JVMTI_EVENT_CLASS_PREPARE, false);
}
