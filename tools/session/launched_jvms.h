// The profiles that a command's JVMs keep on disk. Each JVM shows itself by the one that it writes at start-up, and
// one that is short-lived or out of reach has no other way to give its result.
#ifndef JTALLY_TOOLS_SESSION_LAUNCHED_JVMS_H
#define JTALLY_TOOLS_SESSION_LAUNCHED_JVMS_H

#include "runtime/model/snapshot.h"

#include <sys/types.h>

struct launched_jvms {
    char *prefix;     // of their files' paths, which go on with the process id and `.json`
    const char *name; // the part of it after the folder, which no other run has
};

// Their files go into the folder of `beside`. Returns the agent option that puts them there, to be freed.
char *launched_jvms_open(struct launched_jvms *jvms, const char *beside);

void launched_jvms_visit(const struct launched_jvms *jvms, void (*visit)(void *context, pid_t pid), void *context);

// NULL if that JVM could write nothing.
struct snapshot *launched_jvms_load(const struct launched_jvms *jvms, pid_t pid);

void launched_jvms_delete_files(struct launched_jvms *jvms);

#endif
