#include "agent/attach/running_code.h"

#include "agent/base/context.h"
#include "classfile/format/code_compare.h"

static struct method *find_method(struct class_file *file, jmethodID id) {
    char *name = NULL;
    char *descriptor = NULL;
    struct method *found = NULL;
    if ((*jvm.jvmti)->GetMethodName(jvm.jvmti, id, &name, &descriptor, NULL) != JVMTI_ERROR_NONE)
        return NULL;
    for (struct method *method = file->methods; !found && method < file->methods + file->method_count; method++)
        if (bytes_equal(method->name, name) && bytes_equal(method->descriptor, descriptor))
            found = method;
    jvm_free(name);
    jvm_free(descriptor);
    return found;
}

// The JVM adds methods of its own to a class. One that an agent added matters only if a method in the file calls it.
static bool is_same_method(struct class_file *file, struct class_file *running, jmethodID id) {
    struct method *method = find_method(file, id);
    if (!method || !method->code.data)
        return true;
    jint length = 0;
    unsigned char *bytecode = NULL;
    bool same = (*jvm.jvmti)->GetBytecodes(jvm.jvmti, id, &length, &bytecode) == JVMTI_ERROR_NONE &&
                code_compare_same(file, method, running, (struct bytes){bytecode, (size_t)length});
    jvm_free(bytecode);
    return same;
}

static bool has_same_methods(jclass type, struct class_file *file, struct class_file *running) {
    jint count = 0;
    jmethodID *methods = NULL;
    jvmtiError error = (*jvm.jvmti)->GetClassMethods(jvm.jvmti, type, &count, &methods);
    // To redefine a class is to link it, so one that is not linked has had no swap.
    bool same = error == JVMTI_ERROR_NONE || error == JVMTI_ERROR_CLASS_NOT_PREPARED;
    for (jint i = 0; same && i < count; i++)
        same = is_same_method(file, running, methods[i]);
    jvm_free((void *)methods);
    return same;
}

bool running_code_is(jclass type, struct bytes class_file) {
    jvmtiEnv *jvmti = jvm.jvmti;
    jint count = 0;
    jint size = 0;
    unsigned char *entries = NULL;
    (*jvmti)->AddCapabilities(jvmti, &(jvmtiCapabilities){.can_get_bytecodes = 1, .can_get_constant_pool = 1});
    if ((*jvmti)->GetConstantPool(jvmti, type, &count, &size, &entries) != JVMTI_ERROR_NONE)
        return false;
    struct class_file file;
    struct class_file running;
    bool readable = class_parse(&file, class_file) == CLASS_OK;
    readable &= code_compare_open(&running, (uint16_t)count, (struct bytes){entries, (size_t)size});
    bool same = readable && has_same_methods(type, &file, &running);
    class_release(&running);
    class_release(&file);
    jvm_free(entries);
    return same;
}
