// One JVM of a session, and how its part ends: as planned, by a stop, by its exit, or by being killed.
#ifndef JTALLY_TOOLS_SESSION_SESSION_JVM_H
#define JTALLY_TOOLS_SESSION_SESSION_JVM_H

#include "tools/session/launched_jvms.h"
#include "tools/session/lease.h"

struct session_jvm {
    struct lease lease;
    struct snapshot *baseline; // NULL if it counts from its start
    bool launched;
    bool left_out;     // it has no part in the window
    bool expects_more; // an exit now cuts the window short
    bool failed;       // its result lacks something
    struct session_jvm *next;
};

// Its profile since the baseline, or NULL. Tells the user if that is less than was asked for.
struct snapshot *session_jvm_take_window(struct session_jvm *jvm, const struct launched_jvms *files);

// For a session that takes no window: tells the user if an attached JVM has ended the run.
void session_jvm_report_end(struct session_jvm *jvm);

// Ends the profiling, unless somebody else started or needs it.
void session_jvm_stop(struct session_jvm *jvm);

void session_jvm_free(struct session_jvm *jvm);

#endif
