// Names a frame of the current thread as sites and callers are named, and says what part it plays in a stack.
#ifndef JTALLY_AGENT_COLLECTORS_STACKS_JVMTI_FRAMES_H
#define JTALLY_AGENT_COLLECTORS_STACKS_JVMTI_FRAMES_H

#include "classfile/format/arena.h"
#include "runtime/options/options.h"
#include "runtime/stacks/frame.h"

#include <jvmti.h>

// A lambda's class is named as the line that wrote it, or else is FRAME_GENERATED. The name lives in the arena. False
// when memory runs out.
bool jvmti_frames_describe(JNIEnv *jni, const struct options *options, struct arena *arena, jvmtiFrameInfo info,
                           struct place *place, enum frame_role *role);

#endif
