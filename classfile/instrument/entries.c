#include "classfile/instrument/entries.h"

#include "classfile/instrument/jdk.h"

bool entries_may_be_library(const struct rewrite_policy *policy, struct bytes class_name) {
    return jdk_may_own(class_name) || (policy->is_library && policy->is_library(policy->context, class_name));
}

// A library that was written without the program declares no method that takes or returns one of its classes.
static bool mentions_program_class(const struct rewrite_policy *policy, struct bytes descriptor) {
    const uint8_t *end = descriptor.data + descriptor.length;
    for (const uint8_t *at = descriptor.data; at < end && !policy->libraries_know_program; at++) {
        if (*at != 'L')
            continue;
        const uint8_t *name = at + 1;
        at = memchr(name, ';', (size_t)(end - name));
        if (!at)
            return false;
        if (!entries_may_be_library(policy, (struct bytes){name, (size_t)(at - name)}))
            return true;
    }
    return false;
}

const struct method *entries_own_method(const struct class_file *file, const struct member *callee) {
    // Past this many methods the search would cost more than the stores that it saves.
    enum {
        MOST_SEARCHED = 512
    };
    if (!bytes_same(callee->owner, file->name) || (file->access & ACCESS_INTERFACE))
        return NULL;
    for (size_t i = 0; i < file->method_count && i < MOST_SEARCHED; i++)
        if (bytes_same(file->methods[i].name, callee->name) &&
            bytes_same(file->methods[i].descriptor, callee->descriptor))
            return &file->methods[i];
    return NULL;
}

bool entries_is_ordinal(const struct member *callee) {
    return bytes_equal(callee->name, "ordinal") && bytes_equal(callee->descriptor, "()I");
}

static bool may_be_inherited(const struct rewrite_policy *policy, const struct member *callee) {
    return !bytes_equal(callee->name, "<init>") && !mentions_program_class(policy, callee->descriptor) &&
           (policy->is_library || (jdk_is_inheritable(callee) && !entries_is_ordinal(callee)));
}

// A JDK proxy puts the arguments in a new array, and an annotation's proxy copies the array that it returns.
static bool proxy_would_allocate(struct bytes descriptor) {
    return !bytes_start_with(descriptor, "()") || bytes_start_with(descriptor, "()[");
}

static bool can_be_overridden(const struct class_file *file, const struct method *method) {
    return !(file->access & ACCESS_FINAL) && !(method->access & (ACCESS_STATIC | ACCESS_PRIVATE | ACCESS_FINAL)) &&
           !bytes_equal(method->name, "<init>");
}

static bool may_enter_library(const struct class_file *file, const struct rewrite_policy *policy, uint16_t index,
                              const struct member *callee) {
    if (entries_may_be_library(policy, callee->owner))
        return !jdk_is_harmless(callee);
    if (policy->is_tracked)
        return true;
    // What is left names one of the program's types. Frameworks put proxies behind its interfaces.
    if (pool_tag(&file->pool, index) == POOL_INTERFACE_METHODREF &&
        (policy->is_library || proxy_would_allocate(callee->descriptor) ||
         (policy->is_unprobed && policy->is_unprobed(policy->context, callee))))
        return true;
    const struct method *own = entries_own_method(file, callee);
    if (own && policy->excludes_classes && can_be_overridden(file, own))
        return true;
    // Native code can call the JDK.
    if (own && !(own->access & ACCESS_ABSTRACT))
        return own->access & ACCESS_NATIVE;
    return may_be_inherited(policy, callee);
}

bool entries_call_stores(const struct class_file *file, const struct rewrite_policy *policy, uint16_t index,
                         const struct member *callee) {
    if (may_enter_library(file, policy, index, callee))
        return true;
    if (!policy->may_skip_store || !policy->is_library || entries_may_be_library(policy, callee->owner) ||
        bytes_equal(callee->name, "<init>"))
        return false;
    const struct method *own = entries_own_method(file, callee);
    return (!own || can_be_overridden(file, own)) && !policy->may_skip_store(callee);
}

static bool has_program_superclass(const struct class_file *file, const struct rewrite_policy *policy) {
    return file->super_name.length && !entries_may_be_library(policy, file->super_name);
}

bool entries_stands_in(const struct class_file *file, const struct rewrite_policy *policy) {
    if (!policy->library || !policy->callers || policy->is_tracked)
        return false;
    for (size_t i = 0; !policy->is_library && i < file->interface_count; i++)
        if (!jdk_may_own(pool_class_name(&file->pool, bytes_u2(file->interfaces.data + 2 * i))))
            return true;
    return has_program_superclass(file, policy);
}

bool entries_method_forgets(const struct class_file *file, const struct rewrite_policy *policy,
                            const struct method *method) {
    if ((method->access & (ACCESS_STATIC | ACCESS_PRIVATE)) || bytes_equal(method->name, "<init>"))
        return false;
    struct member member = {file->name, method->name, method->descriptor};
    // A call that names a library's type stores nothing if the JDK's method is harmless, as Object.hashCode is.
    if (has_program_superclass(file, policy))
        return !policy->always_stores || !policy->is_library || policy->excludes_classes ||
               jdk_is_inheritable(&member) || !policy->always_stores(&member);
    return !proxy_would_allocate(method->descriptor) && !may_be_inherited(policy, &member);
}

bool entries_may_have_heirs(const struct class_file *file, const struct rewrite_policy *policy) {
    // With either of the last two, every call that could reach an inherited method stores.
    if (!policy->expects_heirs || policy->hidden || (file->access & ACCESS_FINAL) || policy->is_library ||
        policy->is_tracked)
        return false;
    for (size_t i = 0; i < file->method_count; i++)
        if (bytes_equal(file->methods[i].name, "<init>") && !(file->methods[i].access & ACCESS_PRIVATE))
            return true;
    return file->access & ACCESS_INTERFACE;
}

bool entries_method_asks_for_heirs(const struct class_file *file, const struct method *method) {
    static const struct rewrite_policy only_jdk_is_library;
    bool is_interface_static = (file->access & ACCESS_INTERFACE) && (method->access & ACCESS_STATIC);
    return (method->access & (ACCESS_PUBLIC | ACCESS_PROTECTED)) && !is_interface_static &&
           !bytes_start_with(method->name, "<") &&
           !may_be_inherited(&only_jdk_is_library, &(struct member){file->name, method->name, method->descriptor});
}

uint16_t entries_class_slot(struct bytes class_name) {
    uint32_t hash = 0;
    for (size_t i = 0; i < class_name.length; i++)
        hash = hash * 31 + class_name.data[i];
    return (uint16_t)(hash % ENTRIES_CLASS_SLOTS);
}
