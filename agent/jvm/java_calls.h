// Calls the JDK's Java methods by name, where speed does not matter. Never use these in the load hook.
// A step that fails, or that is given NULL to work on, gives NULL and leaves no exception. So steps can be chained.
#ifndef JTALLY_AGENT_JVM_JAVA_CALLS_H
#define JTALLY_AGENT_JVM_JAVA_CALLS_H

#include <jni.h>

// Calls a method that returns an object, or nothing.
jobject java_call(JNIEnv *jni, jobject receiver, const char *name, const char *descriptor, ...);
jobject java_call_static(JNIEnv *jni, const char *class_name, const char *name, const char *descriptor, ...);

// Makes an object with the constructor that takes one string.
jobject java_construct(JNIEnv *jni, const char *class_name, jstring argument);

jstring java_string(JNIEnv *jni, const char *text);
jstring java_property(JNIEnv *jni, const char *name);

// These two run no Java code, and so are safe in the hook too. The caller frees the text, which is modified UTF-8.
jobject java_field(JNIEnv *jni, jobject holder, const char *name, const char *descriptor);
char *java_text(JNIEnv *jni, jstring string);

#endif
