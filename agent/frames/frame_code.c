#include "agent/frames/frame_code.h"

#include "agent/base/context.h"

bool frame_code_open(JNIEnv *jni, jvmtiFrameInfo frame, struct frame_code *running) {
    jvmtiEnv *jvmti = jvm.jvmti;
    jclass type = NULL;
    jint count = 0, size = 0, length = 0;
    *running = (struct frame_code){0};
    (*jvmti)->AddCapabilities(jvmti, &(jvmtiCapabilities){.can_get_bytecodes = 1, .can_get_constant_pool = 1});
    bool read = (*jvmti)->GetMethodDeclaringClass(jvmti, frame.method, &type) == JVMTI_ERROR_NONE &&
                (*jvmti)->GetBytecodes(jvmti, frame.method, &length, &running->bytecode) == JVMTI_ERROR_NONE &&
                (*jvmti)->GetConstantPool(jvmti, type, &count, &size, &running->entries) == JVMTI_ERROR_NONE;
    (*jni)->DeleteLocalRef(jni, type);
    if (!read || frame.location >= length ||
        !code_compare_open(&running->holder, (uint16_t)count, (struct bytes){running->entries, (size_t)size}) ||
        !code_compare_decode(&running->holder, (struct bytes){running->bytecode, (size_t)length}, &running->method,
                             &running->code))
        return false;
    running->length = (size_t)length;
    running->at = running->code.index_at[frame.location];
    return true;
}

void frame_code_close(struct frame_code *running) {
    class_release(&running->holder);
    jvm_free(running->entries);
    jvm_free(running->bytecode);
}
