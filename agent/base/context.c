#include "agent/base/context.h"

#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

struct jvm jvm;

static _Atomic(const struct options *) current;
static _Atomic unsigned users;

void session_begin(const struct options *options) {
    current = options;
}

void session_end(void) {
    current = NULL;
    while (users)
        usleep(1000);
}

const struct options *session_enter(void) {
    if (!current)
        return NULL;
    users++;
    const struct options *options = current;
    if (!options)
        users--;
    return options;
}

void session_leave(void) {
    users--;
}

void session_free(void *memory) {
    if (memory)
        (*jvm.jvmti)->Deallocate(jvm.jvmti, memory);
}

void session_expect_references(JNIEnv *jni, jint count) {
    if ((*jni)->EnsureLocalCapacity(jni, count) != JNI_OK)
        session_threw(jni);
}

bool session_is_of_class(JNIEnv *jni, jobject object, const char *class_signature) {
    jclass type = (*jni)->GetObjectClass(jni, object);
    char *signature = NULL;
    bool found = (*jvm.jvmti)->GetClassSignature(jvm.jvmti, type, &signature, NULL) == JVMTI_ERROR_NONE &&
                 strcmp(signature, class_signature) == 0;
    session_free(signature);
    (*jni)->DeleteLocalRef(jni, type);
    return found;
}

bool session_threw(JNIEnv *jni) {
    jthrowable thrown = (*jni)->ExceptionOccurred(jni);
    if (!thrown)
        return false;
    (*jni)->ExceptionClear(jni);
    if (session_is_of_class(jni, thrown, "Ljava/lang/ThreadDeath;"))
        (*jni)->Throw(jni, thrown);
    (*jni)->DeleteLocalRef(jni, thrown);
    return true;
}

void session_throw_again(JNIEnv *jni, jthrowable thrown) {
    if (!(*jni)->ExceptionCheck(jni))
        (*jni)->Throw(jni, thrown);
}
