// Reads HotSpot's own record of a loaded class. JVMTI would give each method an id first, which the JVM never frees.
#ifndef JTALLY_AGENT_JVM_KLASS_H
#define JTALLY_AGENT_JVM_KLASS_H

#include <jni.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct klass_facts {
    // Changes when the class is redefined or retransformed, and only if that succeeds.
    uintptr_t version;
    // The class file that the JVM kept when an agent first changed the class, or NULL. For comparing addresses only.
    const unsigned char *kept_bytes;
    size_t metadata_bytes;     // about what the class takes in metaspace
    size_t class_space_bytes;  // the part of that in the compressed class space
    uint32_t compiled_methods; // now
    bool has_code;
    bool archived; // it lies in a class data archive, or the JVM does not say where that is
};

// False if this JVM's records are not as expected. For one thread at a time, once the JVM has initialised.
bool klass_open(JNIEnv *jni);

// `type` is neither an array nor a primitive. The facts are all zero if the thread's stack is too full to ask.
struct klass_facts klass_read(JNIEnv *jni, jclass type);

// Whether the class has this method, and the JVM knows it as an intrinsic.
bool klass_has_intrinsic(JNIEnv *jni, jclass type, const char *name, const char *descriptor);

#endif
