#include "agent/collectors/stacks/jvmti_frames.h"

#include "agent/frames/current_stack.h"
#include "agent/frames/frame_code.h"
#include "agent/frames/java_names.h"
#include "agent/instrument/records.h"
#include "classfile/format/opcodes.h"

// The JDK's own code for a lambda pushes no number, so the first one is a probe's site. 0 if there is none.
static uint32_t first_number(const struct frame_code *running) {
    struct bytes code = {running->bytecode, running->length};
    for (size_t at = 0, length = 0; at < code.length && (length = opcode_table[code.data[at]].length); at += length) {
        const uint8_t *operand = code.data + at + 1;
        uint8_t opcode = code.data[at];
        if (opcode == OP_SIPUSH)
            return bytes_u2(operand);
        uint16_t index = opcode == OP_LDC ? *operand : opcode == OP_LDC_W ? bytes_u2(operand) : 0;
        const uint8_t *integer = pool_entry(&running->holder.pool, index, POOL_INTEGER);
        if (integer)
            return bytes_u4(integer);
    }
    return 0;
}

// The lambda classes of one host can all have the same name, so only their probes tell which line wrote which.
// The record is safe to read, since its class is running.
static bool find_writer(JNIEnv *jni, jmethodID method, struct java_frame *frame) {
    struct frame_code running;
    struct recorded_site site;
    bool found = frame_code_open(jni, (jvmtiFrameInfo){method, 0}, &running) &&
                 records_find(first_number(&running), &site) && (*jni)->IsSameObject(jni, site.loader, frame->loader);
    frame_code_close(&running);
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
        if (*role == FRAME_LIBRARY_LAMBDA || (*role == FRAME_LAMBDA && !find_writer(jni, info.method, &frame)))
            *role = FRAME_GENERATED;
        *place = (struct place){java_names_method(arena, options, &frame.method), frame.line};
    }
    (*jni)->DeleteLocalRef(jni, frame.loader);
    return described && place->method;
}
