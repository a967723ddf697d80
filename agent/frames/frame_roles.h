// Says what part a method plays in a stack. This is the one test for library code: the JDK, what `library` matches and
// what `app` does not.
#ifndef JTALLY_AGENT_FRAMES_FRAME_ROLES_H
#define JTALLY_AGENT_FRAMES_FRAME_ROLES_H

#include "classfile/format/pool.h"
#include "runtime/options/options.h"
#include "runtime/stacks/frame.h"

#include <jni.h>

// A thread that cannot call the JVM has no `jni` and no `loader`, and says only whether that is one of the JDK's.
struct class_source {
    JNIEnv *jni;
    jobject loader;
    bool is_foreign_loader;
};

bool frame_roles_is_library(const struct options *options, struct bytes class_name, struct class_source source);

// The method needs no descriptor. Without a name, it is taken for one that is not tracked.
enum frame_role frame_roles_of(const struct options *options, const struct member *method, struct class_source source);

#endif
