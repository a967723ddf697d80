// The bytecode that a frame really runs, which may be older than its class.
#ifndef JTALLY_AGENT_FRAMES_FRAME_CODE_H
#define JTALLY_AGENT_FRAMES_FRAME_CODE_H

#include "classfile/format/code_compare.h"

#include <jvmti.h>

struct frame_code {
    struct class_file holder;
    unsigned char *entries, *bytecode;
    size_t length;
    struct method method;
    struct code code;
    uint32_t at; // the instruction that the frame is in
};

// Call frame_code_close whatever the result. A redefinition keeps the numbers of the constants that old code uses.
bool frame_code_open(JNIEnv *jni, jvmtiFrameInfo frame, struct frame_code *running);
void frame_code_close(struct frame_code *running);

#endif
