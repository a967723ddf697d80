#include "agent/collectors/stacks/jvmti_frames.h"

#include "agent/base/context.h"
#include "agent/frames/current_stack.h"
#include "agent/frames/java_names.h"
#include "agent/instrument/records.h"
#include "classfile/format/opcodes.h"

bool jvmti_frames_prepare(void) {
    jvmtiCapabilities wanted = {.can_get_bytecodes = 1, .can_get_constant_pool = 1};
    return (*jvm.jvmti)->AddCapabilities(jvm.jvmti, &wanted) == JVMTI_ERROR_NONE;
}

static bool read_pool(JNIEnv *jni, struct arena *arena, jmethodID method, struct pool *pool) {
    jvmtiEnv *jvmti = jvm.jvmti;
    jclass type = NULL;
    jint count = 0;
    jint size = 0;
    unsigned char *entries = NULL;
    bool read = (*jvmti)->GetMethodDeclaringClass(jvmti, method, &type) == JVMTI_ERROR_NONE &&
                (*jvmti)->GetConstantPool(jvmti, type, &count, &size, &entries) == JVMTI_ERROR_NONE;
    (*jni)->DeleteLocalRef(jni, type);
    struct buffer copy = {.arena = arena};
    buffer_u2(&copy, (size_t)count);
    if (read)
        buffer_append(&copy, (struct bytes){entries, (size_t)size});
    jvm_free(entries);
    return read && !copy.failed && pool_parse(pool, arena, &(struct cursor){.source = buffer_bytes(&copy)});
}

// The JDK's own code for a lambda pushes no number, so the first one is a probe's site. 0 if there is none.
static uint32_t first_number(struct bytes code, const struct pool *pool) {
    for (size_t at = 0, length = 0; at < code.length && (length = opcode_table[code.data[at]].length); at += length) {
        const uint8_t *operand = code.data + at + 1;
        uint8_t opcode = code.data[at];
        if (opcode == OP_SIPUSH)
            return bytes_u2(operand);
        uint16_t index = opcode == OP_LDC ? *operand : opcode == OP_LDC_W ? bytes_u2(operand) : 0;
        const uint8_t *integer = pool_entry(pool, index, POOL_INTEGER);
        if (integer)
            return bytes_u4(integer);
    }
    return 0;
}

// The lambda classes of one host can all have the same name, so only their probes tell which line wrote which.
// The record is safe to read, since its class is running.
static bool find_writer(JNIEnv *jni, struct arena *arena, jmethodID method, struct java_frame *frame) {
    jint length = 0;
    unsigned char *code = NULL;
    struct pool pool;
    struct recorded_site site;
    bool found = (*jvm.jvmti)->GetBytecodes(jvm.jvmti, method, &length, &code) == JVMTI_ERROR_NONE &&
                 read_pool(jni, arena, method, &pool) &&
                 records_find(first_number((struct bytes){code, (size_t)length}, &pool), &site) &&
                 (*jni)->IsSameObject(jni, site.loader, frame->loader);
    jvm_free(code);
    if (found) {
        frame->method = site.method;
        frame->line = site.line;
    }
    return found;
}

bool jvmti_frames_describe(JNIEnv *jni, const struct options *options, struct arena *arena, jvmtiFrameInfo info,
                           struct place *place, enum frame_role *role) {
    struct java_frame frame;
    bool described = current_stack_describe(jni, arena, info, &frame);
    if (described) {
        *role = frame_roles_of(options, &frame.method, (struct class_source){.jni = jni, .loader = frame.loader});
        if (*role == FRAME_LIBRARY_LAMBDA || (*role == FRAME_LAMBDA && !find_writer(jni, arena, info.method, &frame)))
            *role = FRAME_GENERATED;
        *place = (struct place){java_names_method(arena, options, &frame.method), frame.line};
    }
    (*jni)->DeleteLocalRef(jni, frame.loader);
    return described && place->method;
}
