#include "agent/base/context.h"

#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

enum {
    LONGEST_WAIT_MS = 2000
};

struct jvm jvm;

static _Atomic(const struct options *) current;
static _Atomic unsigned users;

void context_begin(const struct options *options) {
    current = options;
}

void context_end(void) {
    current = NULL;
    for (int waited = 0; users && waited < LONGEST_WAIT_MS; waited++)
        usleep(1000);
}

bool context_is_in_use(void) {
    return users > 0;
}

const struct options *context_enter(void) {
    if (!current)
        return NULL;
    users++;
    const struct options *options = current;
    if (!options)
        users--;
    return options;
}

void context_leave(void) {
    users--;
}

jvmtiEnv *jvm_new_environment(const jvmtiCapabilities *capabilities, const jvmtiEventCallbacks *callbacks) {
    jvmtiEnv *jvmti = NULL;
    if ((*jvm.vm)->GetEnv(jvm.vm, (void **)&jvmti, JVMTI_VERSION_1_2) != JNI_OK)
        return NULL;
    if ((!capabilities || (*jvmti)->AddCapabilities(jvmti, capabilities) == JVMTI_ERROR_NONE) &&
        (*jvmti)->SetEventCallbacks(jvmti, callbacks, sizeof *callbacks) == JVMTI_ERROR_NONE)
        return jvmti;
    (*jvmti)->DisposeEnvironment(jvmti);
    return NULL;
}

JNIEnv *jvm_jni(void) {
    JNIEnv *jni = NULL;
    (*jvm.vm)->GetEnv(jvm.vm, (void **)&jni, JNI_VERSION_1_8);
    return jni;
}

bool jvm_switch_event(jvmtiEnv *jvmti, jvmtiEvent event, bool on) {
    return (*jvmti)->SetEventNotificationMode(jvmti, on ? JVMTI_ENABLE : JVMTI_DISABLE, event, NULL) ==
           JVMTI_ERROR_NONE;
}

void jvm_free(void *memory) {
    if (memory)
        (*jvm.jvmti)->Deallocate(jvm.jvmti, memory);
}

void jvm_expect_references(JNIEnv *jni, jint count) {
    if ((*jni)->EnsureLocalCapacity(jni, count) != JNI_OK)
        jvm_threw(jni);
}

bool jvm_is_of_class(JNIEnv *jni, jobject object, const char *class_signature) {
    jclass type = (*jni)->GetObjectClass(jni, object);
    char *signature = NULL;
    bool found = (*jvm.jvmti)->GetClassSignature(jvm.jvmti, type, &signature, NULL) == JVMTI_ERROR_NONE &&
                 strcmp(signature, class_signature) == 0;
    jvm_free(signature);
    (*jni)->DeleteLocalRef(jni, type);
    return found;
}

bool jvm_threw(JNIEnv *jni) {
    jthrowable thrown = (*jni)->ExceptionOccurred(jni);
    if (!thrown)
        return false;
    (*jni)->ExceptionClear(jni);
    if (jvm_is_of_class(jni, thrown, "Ljava/lang/ThreadDeath;"))
        (*jni)->Throw(jni, thrown);
    (*jni)->DeleteLocalRef(jni, thrown);
    return true;
}

void jvm_throw_again(JNIEnv *jni, jthrowable thrown) {
    if (!(*jni)->ExceptionCheck(jni))
        (*jni)->Throw(jni, thrown);
}
