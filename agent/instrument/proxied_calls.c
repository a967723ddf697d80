#include "agent/instrument/proxied_calls.h"

#include "classfile/instrument/entries.h"

#include <stdatomic.h>

// Neither is ever reset, since code from an earlier run may still be there. Methods that share a slot only cost walks.
static _Atomic bool expects_proxies;
static _Atomic bool has_call_without_store[ENTRIES_CLASS_SLOTS];

void proxied_calls_see_class(struct bytes name) {
    static const char *const frameworks[] = {"org/springframework/", "org/hibernate/", "org/jboss/weld/",
                                             "org/mockito/",         "net/sf/cglib/",  "javassist/util/proxy/"};
    for (size_t i = 0; !expects_proxies && i < sizeof frameworks / sizeof *frameworks; i++)
        if (bytes_start_with(name, frameworks[i]))
            expects_proxies = true;
}

static _Atomic bool *slot_of(const struct member *method) {
    size_t hash = (size_t)entries_class_slot(method->name) * 31 + entries_class_slot(method->descriptor);
    return &has_call_without_store[hash % ENTRIES_CLASS_SLOTS];
}

// It looks again after it has written, so that a subclass which is rewritten meanwhile cannot miss the call.
bool proxied_calls_may_skip_store(const struct member *callee) {
    if (expects_proxies)
        return false;
    *slot_of(callee) = true;
    return !expects_proxies;
}

bool proxied_calls_always_store(const struct member *method) {
    expects_proxies = true;
    return !*slot_of(method);
}
