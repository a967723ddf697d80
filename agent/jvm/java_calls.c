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

jobject java_call_static(JNIEnv *jni, const char *class_name, const char *name, const char *descriptor, ...) {
    jclass type = unless_thrown(jni, (*jni)->FindClass(jni, class_name));
    jmethodID method = type ? unless_thrown(jni, (*jni)->GetStaticMethodID(jni, type, name, descriptor)) : NULL;
    if (!method)
        return NULL;
    va_list arguments;
    va_start(arguments, descriptor);
    jobject result = (*jni)->CallStaticObjectMethodV(jni, type, method, arguments);
    va_end(arguments);
    return unless_thrown(jni, result);
}

jstring java_property(JNIEnv *jni, const char *name) {
    jstring key = java_string(jni, name);
    return key ? java_call_static(jni, "java/lang/System", "getProperty", "(Ljava/lang/String;)Ljava/lang/String;", key)
               : NULL;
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
