#include "agent/jvm/java_calls.h"

#include "agent/base/context.h"

#include <stdlib.h>
#include <string.h>

static void *unless_thrown(JNIEnv *jni, void *result) {
    return jvm_threw(jni) ? NULL : result;
}

jobject java_call(JNIEnv *jni, jobject receiver, const char *name, const char *descriptor, ...) {
    if (!receiver)
        return NULL;
    jclass type = (*jni)->GetObjectClass(jni, receiver);
    jmethodID method = unless_thrown(jni, (*jni)->GetMethodID(jni, type, name, descriptor));
    (*jni)->DeleteLocalRef(jni, type);
    if (!method)
        return NULL;
    jobject result = NULL;
    va_list arguments;
    va_start(arguments, descriptor);
    if (strstr(descriptor, ")V"))
        (*jni)->CallVoidMethodV(jni, receiver, method, arguments);
    else
        result = (*jni)->CallObjectMethodV(jni, receiver, method, arguments);
    va_end(arguments);
    return unless_thrown(jni, result);
}

jobject java_construct(JNIEnv *jni, const char *class_name, jstring argument) {
    jclass type = argument ? unless_thrown(jni, (*jni)->FindClass(jni, class_name)) : NULL;
    jmethodID constructor =
        type ? unless_thrown(jni, (*jni)->GetMethodID(jni, type, "<init>", "(Ljava/lang/String;)V")) : NULL;
    return constructor ? unless_thrown(jni, (*jni)->NewObject(jni, type, constructor, argument)) : NULL;
}

jstring java_string(JNIEnv *jni, const char *text) {
    return text ? unless_thrown(jni, (*jni)->NewStringUTF(jni, text)) : NULL;
}

jstring java_property(JNIEnv *jni, const char *name) {
    static const char descriptor[] = "(Ljava/lang/String;)Ljava/lang/String;";
    jstring key = java_string(jni, name);
    jclass system = key ? unless_thrown(jni, (*jni)->FindClass(jni, "java/lang/System")) : NULL;
    jmethodID get =
        system ? unless_thrown(jni, (*jni)->GetStaticMethodID(jni, system, "getProperty", descriptor)) : NULL;
    return get ? unless_thrown(jni, (*jni)->CallStaticObjectMethod(jni, system, get, key)) : NULL;
}

jobject java_field(JNIEnv *jni, jobject holder, const char *name, const char *descriptor) {
    if (!holder)
        return NULL;
    jclass type = (*jni)->GetObjectClass(jni, holder);
    jfieldID field = unless_thrown(jni, (*jni)->GetFieldID(jni, type, name, descriptor));
    (*jni)->DeleteLocalRef(jni, type);
    return field ? (*jni)->GetObjectField(jni, holder, field) : NULL;
}

char *java_text(JNIEnv *jni, jstring string) {
    char *text = string ? calloc((size_t)(*jni)->GetStringUTFLength(jni, string) + 1, 1) : NULL;
    if (text)
        (*jni)->GetStringUTFRegion(jni, string, 0, (*jni)->GetStringLength(jni, string), text);
    return text;
}
