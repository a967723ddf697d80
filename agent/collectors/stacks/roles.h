// Names a frame of the current thread as sites and callers are named, and says what part it plays in a stack.
#ifndef JTALLY_AGENT_COLLECTORS_STACKS_ROLES_H
#define JTALLY_AGENT_COLLECTORS_STACKS_ROLES_H

#include "classfile/format/arena.h"
#include "runtime/model/snapshot.h"
#include "runtime/options/options.h"

#include <jvmti.h>

enum frame_role {
    ROLE_PROGRAM,
    ROLE_LIBRARY,
    ROLE_LAMBDA, // a lambda's class, named as the line that wrote it: it matters only as a site or a caller
    ROLE_HIDDEN, // code that the JDK generates, which matters only as a site
    ROLE_AGENT,
};

// Asks the JVM for what roles_describe needs.
bool roles_prepare(void);

// The name lives in the arena. False when memory runs out.
bool roles_describe(JNIEnv *jni, const struct options *options, struct arena *arena, jvmtiFrameInfo info,
                    struct place *place, enum frame_role *role);

#endif
