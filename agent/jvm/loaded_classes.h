// Looks at the classes that the JVM has loaded already.
#ifndef JTALLY_AGENT_JVM_LOADED_CLASSES_H
#define JTALLY_AGENT_JVM_LOADED_CLASSES_H

#include "classfile/format/pool.h"

#include <jvmti.h>

// All of it lives until the visitor returns, as do the local references that the visitor makes.
struct loaded_class {
    jclass type;
    struct bytes name; // as in java/lang/String; a hidden class's ends in its address
    jobject loader;    // NULL for the boot loader
    struct arena *arena;
};

typedef void loaded_class_visitor(JNIEnv *jni, const struct loaded_class *loaded, void *context);

// Leaves out array classes. False if the JVM will not list them.
bool loaded_classes_visit(JNIEnv *jni, loaded_class_visitor *visit, void *context);

// The constant pool that goes with JVMTI's GetBytecodes. It lives in the arena. False if the JVM will not give it.
bool loaded_classes_read_pool(jclass type, struct arena *arena, struct pool *pool);

#endif
