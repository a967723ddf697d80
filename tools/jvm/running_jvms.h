// The JVMs that the user may profile, and the names that they go by.
#ifndef JTALLY_TOOLS_JVM_RUNNING_JVMS_H
#define JTALLY_TOOLS_JVM_RUNNING_JVMS_H

#include "tools/jvm/process.h"

struct running_jvm {
    struct target target;
    char *command; // the main class, jar or module, and then its arguments; empty if unknown
};

// Calls `visit` for each, in the order of their ids.
void running_jvms_visit(void (*visit)(const struct running_jvm *jvm, void *context), void *context);

// `text` is a process id, or else the main class or the jar of exactly one JVM. Fails with a message otherwise.
pid_t running_jvms_resolve(const char *text);

#endif
