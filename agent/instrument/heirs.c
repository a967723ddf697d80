#include "agent/instrument/heirs.h"

#include "agent/base/context.h"
#include "agent/frames/java_names.h"
#include "agent/instrument/probe_classes.h"
#include "agent/instrument/proxied_calls.h"
#include "agent/jvm/loaded_classes.h"
#include "classfile/instrument/entries.h"
#include "classfile/instrument/jdk.h"
#include "runtime/base/tables.h"

#include <pthread.h>
#include <stdatomic.h>

struct parent_link {
    struct jdk_type *parent;
    struct parent_link *next;
};

struct jdk_type {
    struct parent_link *parents;
    bool has_heir, asks;
    UT_hash_handle hh;
    uint8_t name[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct jdk_type *types;
static uint8_t flags[ENTRIES_CLASS_SLOTS]; // the probes read these
static _Atomic bool any_flag, published;

bool heirs_may_inherit_unlisted(struct bytes jdk_class) {
    static const int listed_releases[] = {8, 11, 17, 21, 25};
    for (size_t i = 0; i < sizeof listed_releases / sizeof listed_releases[0]; i++)
        if (jvm.release == listed_releases[i])
            return !bytes_start_with(jdk_class, "java/");
    return true;
}

// NULL when memory runs out.
static struct jdk_type *need_type(struct bytes name) {
    struct jdk_type *type = NULL;
    HASH_FIND(hh, types, name.data, name.length, type);
    if (!type && (type = calloc(1, sizeof *type + name.length))) {
        memcpy(type->name, name.data, name.length);
        TABLE_ADD(types, type->name, name.length, type);
    }
    return type;
}

// If the hierarchy is unknown, assume that the program inherits every method that checks for subclasses.
static void flag_all(void) {
    memset(flags, true, sizeof flags);
    any_flag = true;
}

static void flag_if_due(const struct jdk_type *type) {
    if (type->has_heir && type->asks) {
        flags[entries_class_slot((struct bytes){type->name, type->hh.keylen})] = true;
        any_flag = true;
    }
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than the JDK's hierarchy
static void give_heir(struct jdk_type *type) {
    if (type->has_heir)
        return;
    type->has_heir = true;
    flag_if_due(type);
    for (const struct parent_link *link = type->parents; link; link = link->next)
        give_heir(link->parent);
}

static bool link_parent(struct jdk_type *child, struct jdk_type *parent) {
    if (child->has_heir)
        give_heir(parent);
    for (const struct parent_link *link = child->parents; link; link = link->next)
        if (link->parent == parent)
            return true;
    struct parent_link *link = malloc(sizeof *link);
    if (link) {
        *link = (struct parent_link){parent, child->parents};
        child->parents = link;
    }
    return link != NULL;
}

static void see_parent(struct bytes class_name, bool of_jdk, struct bytes parent_name) {
    if (!jdk_may_own(parent_name) || !heirs_may_inherit_unlisted(parent_name))
        return;
    pthread_mutex_lock(&lock);
    struct jdk_type *parent = need_type(parent_name);
    struct jdk_type *child = of_jdk ? need_type(class_name) : NULL;
    if (parent && !of_jdk)
        give_heir(parent);
    else if (!parent || !child || !link_parent(child, parent))
        flag_all();
    pthread_mutex_unlock(&lock);
}

static void see_asking(struct bytes class_name) {
    pthread_mutex_lock(&lock);
    struct jdk_type *type = need_type(class_name);
    if (type) {
        type->asks = true;
        flag_if_due(type);
    } else {
        flag_all();
    }
    pthread_mutex_unlock(&lock);
}

// Until this field is set, the probe that checks for subclasses only reads it.
static void publish(JNIEnv *jni) {
    if (!any_flag || published || !jni || !probe_classes.tally)
        return;
    jfieldID field = (*jni)->GetStaticFieldID(jni, probe_classes.tally, "heirs", "J");
    if (!jvm_threw(jni) && field) {
        (*jni)->SetStaticLongField(jni, probe_classes.tally, field, (jlong)(intptr_t)flags);
        published = true;
    }
}

static bool has_asking_method(const struct class_file *file) {
    for (size_t i = 0; i < file->method_count; i++)
        if (file->methods[i].code.data && entries_method_asks_for_heirs(file, &file->methods[i]))
            return true;
    return false;
}

void heirs_see_class(JNIEnv *jni, const struct class_file *file, const struct rewrite_policy *policy) {
    bool of_jdk = policy->library && jdk_may_own(file->name);
    if (of_jdk && policy->hidden)
        return;
    see_parent(file->name, of_jdk, file->super_name);
    for (size_t i = 0; i < file->interface_count; i++)
        see_parent(file->name, of_jdk, pool_class_name(&file->pool, bytes_u2(file->interfaces.data + 2 * i)));
    if (entries_may_have_heirs(file, policy) && has_asking_method(file))
        see_asking(file->name);
    publish(jni);
}

static void see_loaded_parent(JNIEnv *jni, const struct loaded_class *loaded, jclass parent) {
    proxied_calls_see_class(loaded->name);
    char *signature = NULL;
    if (parent && (*jvm.jvmti)->GetClassSignature(jvm.jvmti, parent, &signature, NULL) == JVMTI_ERROR_NONE)
        see_parent(loaded->name, jdk_may_own(loaded->name), java_names_of_signature(signature));
    jvm_free(signature);
    (*jni)->DeleteLocalRef(jni, parent);
}

static void see_loaded(JNIEnv *jni, const struct loaded_class *loaded, void *context) {
    (void)context;
    jint count = 0;
    jclass *interfaces = NULL;
    see_loaded_parent(jni, loaded, (*jni)->GetSuperclass(jni, loaded->type));
    (*jvm.jvmti)->GetImplementedInterfaces(jvm.jvmti, loaded->type, &count, &interfaces);
    jvm_expect_references(jni, count);
    for (jint i = 0; i < count; i++)
        see_loaded_parent(jni, loaded, interfaces[i]);
    jvm_free((void *)interfaces);
}

void heirs_scan_loaded_classes(JNIEnv *jni) {
    loaded_classes_visit(jni, see_loaded, NULL);
    publish(jni);
}
