#include "agent/instrument/initialised.h"

#include "agent/base/context.h"
#include "agent/jvm/loaded_classes.h"
#include "runtime/base/tables.h"

#include <limits.h>
#include <stdatomic.h>

enum {
    BITS = 1 << 22
};

static _Atomic uint8_t known[BITS / CHAR_BIT];

static unsigned bit_of(struct bytes class_name) {
    unsigned hash = 0;
    HASH_VALUE(class_name.data, class_name.length, hash);
    return hash % BITS;
}

void initialised_add(struct bytes class_name) {
    unsigned bit = bit_of(class_name);
    known[bit / CHAR_BIT] |= (uint8_t)(1U << bit % CHAR_BIT);
}

bool initialised_holds(struct bytes class_name) {
    unsigned bit = bit_of(class_name);
    return known[bit / CHAR_BIT] >> bit % CHAR_BIT & 1;
}

static void add_if_initialised(JNIEnv *jni, const struct loaded_class *loaded, void *context) {
    (void)jni;
    (void)context;
    jint status = 0;
    if ((*jvm.jvmti)->GetClassStatus(jvm.jvmti, loaded->type, &status) == JVMTI_ERROR_NONE &&
        (status & JVMTI_CLASS_STATUS_INITIALIZED))
        initialised_add(loaded->name);
}

void initialised_scan_loaded_classes(JNIEnv *jni) {
    loaded_classes_visit(jni, add_if_initialised, NULL);
}
