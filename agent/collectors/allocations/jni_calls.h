// Wrappers for the JNI functions that call a Java method, for upcalls.h. jni_table.c installs them.
#ifndef JTALLY_AGENT_COLLECTORS_ALLOCATIONS_JNI_CALLS_H
#define JTALLY_AGENT_COLLECTORS_ALLOCATIONS_JNI_CALLS_H

#include <jvmti.h>

// clang-format off
#define JNI_CALLS_OF_FAMILY(row, name) row(name), row(name##V), row(name##A)
#define JNI_CALLS_OF_TYPE(row, Type) \
    JNI_CALLS_OF_FAMILY(row, Call##Type##Method), \
    JNI_CALLS_OF_FAMILY(row, CallNonvirtual##Type##Method), \
    JNI_CALLS_OF_FAMILY(row, CallStatic##Type##Method)
// A list with `row(name)` for each of the 90 functions.
#define JNI_CALLS(row) \
    JNI_CALLS_OF_TYPE(row, Object), JNI_CALLS_OF_TYPE(row, Boolean), JNI_CALLS_OF_TYPE(row, Byte), \
    JNI_CALLS_OF_TYPE(row, Char), JNI_CALLS_OF_TYPE(row, Short), JNI_CALLS_OF_TYPE(row, Int), \
    JNI_CALLS_OF_TYPE(row, Long), JNI_CALLS_OF_TYPE(row, Float), JNI_CALLS_OF_TYPE(row, Double), \
    JNI_CALLS_OF_TYPE(row, Void)
// clang-format on

// The wrappers, each in its place in a table that is otherwise empty. They pass their calls on to `inner`.
const jniNativeInterface *jni_calls_wrap(const jniNativeInterface *inner);

#endif
