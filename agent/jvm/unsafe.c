#include "agent/jvm/unsafe.h"

#include "agent/base/context.h"

static jobject unsafe;
static jmethodID get_long, put_long;

bool unsafe_open(JNIEnv *jni) {
    if (unsafe)
        return true;
    jclass type = (*jni)->FindClass(jni, jvm.release > 8 ? "jdk/internal/misc/Unsafe" : "sun/misc/Unsafe");
    const char *descriptor = jvm.release > 8 ? "Ljdk/internal/misc/Unsafe;" : "Lsun/misc/Unsafe;";
    jfieldID instance = type ? (*jni)->GetStaticFieldID(jni, type, "theUnsafe", descriptor) : NULL;
    get_long = instance ? (*jni)->GetMethodID(jni, type, "getLong", "(Ljava/lang/Object;J)J") : NULL;
    put_long = get_long ? (*jni)->GetMethodID(jni, type, "putLong", "(Ljava/lang/Object;JJ)V") : NULL;
    if (put_long)
        unsafe = (*jni)->NewGlobalRef(jni, (*jni)->GetStaticObjectField(jni, type, instance));
    return !jvm_threw(jni) && unsafe;
}

jlong unsafe_get_long(JNIEnv *jni, jobject object, jlong offset) {
    return (*jni)->CallLongMethod(jni, unsafe, get_long, object, offset);
}

void unsafe_put_long(JNIEnv *jni, jobject object, jlong offset, jlong value) {
    (*jni)->CallVoidMethod(jni, unsafe, put_long, object, offset, value);
}
