// Finds out how the JVM was started, and where a class came from.
#ifndef JTALLY_AGENT_ORIGIN_LAUNCH_H
#define JTALLY_AGENT_ORIGIN_LAUNCH_H

#include <jni.h>
#include <stdbool.h>

// The main class, with dots, or NULL if there is none. The caller frees it. This runs Java code.
char *launch_main_class(JNIEnv *jni, bool *has_library_jars);

// An attribute of an open JarFile's manifest, or NULL. The caller frees it. This runs Java code.
char *launch_manifest_value(JNIEnv *jni, jobject jar, const char *name);

// Undoes a URL's escapes, such as %20, in place.
char *launch_decode_path(char *path);

// The path in a URL, or NULL. The caller frees it. This runs no Java code.
char *launch_path_of(JNIEnv *jni, jobject url);

// The path in the URL of a protection domain's code source, or NULL. The caller frees it. This runs no Java code.
char *launch_source_of(JNIEnv *jni, jobject domain);

#endif
