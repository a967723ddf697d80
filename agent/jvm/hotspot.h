// What HotSpot publishes about itself for debuggers and for its own libraries, beyond JNI and JVMTI.
#ifndef JTALLY_AGENT_JVM_HOTSPOT_H
#define JTALLY_AGENT_JVM_HOTSPOT_H

#include <jni.h>
#include <stdbool.h>
#include <stdint.h>

// False if this is not HotSpot. The rest need it to have succeeded.
bool hotspot_open(JavaVM *vm);

// An exported function of the JVM, or NULL.
void (*hotspot_function(const char *name))(void);

// The offset of a C++ field, or -1; the address of a static one, or NULL.
int64_t hotspot_offset(const char *type, const char *field);
void *hotspot_static(const char *type, const char *field);

// The size of a C++ type, or -1.
int64_t hotspot_size(const char *type);

// The value of a C++ constant that is never negative, or -1.
int32_t hotspot_constant(const char *name);

// The storage of an -XX flag, or NULL. With `if_default`, also NULL if the user has set it.
void *hotspot_flag(const char *name, bool if_default);
bool hotspot_is_on(const char *flag);

// The last of the JVM's arguments that starts with `prefix`, or NULL.
const char *hotspot_argument(const char *prefix);

// Finds a class as code defined by `loader` would, without initialising it. NULL, with an exception, on failure.
jclass hotspot_find_class(JNIEnv *jni, const char *name, jobject loader);

#endif
