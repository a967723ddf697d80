#include "agent/jvm/loaded_classes.h"

#include "agent/base/context.h"

enum {
    REFERENCES_OF_A_VISIT = 32
};

static void visit_class(JNIEnv *jni, struct loaded_class loaded, loaded_class_visitor *visit, void *context) {
    jvmtiEnv *jvmti = jvm.jvmti;
    char *signature = NULL;
    if ((*jvmti)->GetClassSignature(jvmti, loaded.type, &signature, NULL) == JVMTI_ERROR_NONE && signature[0] == 'L' &&
        (*jni)->PushLocalFrame(jni, REFERENCES_OF_A_VISIT) == JNI_OK) {
        loaded.name = (struct bytes){(const uint8_t *)signature + 1, strlen(signature) - 2};
        (*jvmti)->GetClassLoader(jvmti, loaded.type, &loaded.loader);
        visit(jni, &loaded, context);
        (*jni)->PopLocalFrame(jni, NULL);
    }
    jvm_threw(jni);
    jvm_free(signature);
}

bool loaded_classes_visit(JNIEnv *jni, loaded_class_visitor *visit, void *context) {
    if ((*jni)->PushLocalFrame(jni, 1) != JNI_OK) {
        jvm_threw(jni);
        return false;
    }
    jint count = 0;
    jclass *classes = NULL;
    bool listed = (*jvm.jvmti)->GetLoadedClasses(jvm.jvmti, &count, &classes) == JVMTI_ERROR_NONE;
    jvm_expect_references(jni, count);
    struct arena arena = {0};
    for (jint i = 0; listed && i < count; i++) {
        visit_class(jni, (struct loaded_class){.type = classes[i], .arena = &arena}, visit, context);
        arena_reset(&arena);
    }
    arena_release(&arena);
    jvm_free((void *)classes);
    (*jni)->PopLocalFrame(jni, NULL);
    return listed;
}

bool loaded_classes_read_pool(jclass type, struct arena *arena, struct pool *pool) {
    jint count = 0;
    jint size = 0;
    unsigned char *entries = NULL;
    if ((*jvm.jvmti)->GetConstantPool(jvm.jvmti, type, &count, &size, &entries) != JVMTI_ERROR_NONE)
        return false;
    struct buffer copy = {.arena = arena};
    buffer_u2(&copy, (size_t)count);
    buffer_append(&copy, (struct bytes){entries, (size_t)size});
    jvm_free(entries);
    return !copy.failed && pool_parse(pool, arena, &(struct cursor){.source = buffer_bytes(&copy)});
}
