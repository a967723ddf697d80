// The JVMs that a recorded command has started. Each shows itself by the profile that it writes at start-up.
#ifndef JTALLY_TOOLS_SESSION_LAUNCHED_JVMS_H
#define JTALLY_TOOLS_SESSION_LAUNCHED_JVMS_H

#include "runtime/model/snapshot.h"

#include <sys/types.h>

struct launched_jvms {
    char *prefix; // of their files' paths, which go on with the process id and `.json`
    struct launched_jvm *table;
};

// Their files go into the folder of `beside`. Returns the agent option that puts them there, to be freed.
char *launched_jvms_open(struct launched_jvms *jvms, const char *beside);

// Looks for new ones, and returns the id of one that is still profiled, or 0.
pid_t launched_jvms_any_running(struct launched_jvms *jvms);

// Leaves out everything that has happened so far.
void launched_jvms_begin_window(struct launched_jvms *jvms);

// Stops profiling those that still run, and returns the sum of them all, or NULL if there was none.
struct snapshot *launched_jvms_collect(struct launched_jvms *jvms);

// Deletes their files.
void launched_jvms_close(struct launched_jvms *jvms);

#endif
