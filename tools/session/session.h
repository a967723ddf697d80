// The life of a recording or of a causal run: attach to a JVM or launch a command, wait, stop, and exit. Every step can
// be interrupted, and tells the user what went otherwise than asked.
#ifndef JTALLY_TOOLS_SESSION_SESSION_H
#define JTALLY_TOOLS_SESSION_SESSION_H

#include "tools/session/child.h"
#include "tools/session/launched_jvms.h"
#include "tools/session/session_jvm.h"
#include "tools/session/waiting.h"

struct session {
    // The caller sets these first, and leaves the rest zeroed.
    const char *options;      // for the agent
    const char *profile_path; // NULL if no profile is wanted. Such a session joins no profiling that is under way.
    bool (*is_done)(void *context); // ends a wait early; may be NULL
    void *context;

    struct session_jvm *jvms;
    bool launched;
    struct child child;
    struct launched_jvms files;
    uint64_t next_search; // for new files
    bool told_of_orphan;
    bool expects_more; // the latest wait had a limit, and did not reach it
    bool interrupted;
    bool failed; // a result lacks something, so the exit status is not 0
};

// One of these two begins the session, or fails with a message. session_attach is false if the JVM was profiled
// already.
bool session_attach(struct session *session, const struct target *target);
void session_launch(struct session *session, char **command);

// A JVM of the launched command. The session finds them itself if it wants a profile.
void session_add_jvm(struct session *session, pid_t pid);

// `activity` and `limit` are as in `struct waiting`.
enum waiting_end session_wait(struct session *session, const char *activity, uint64_t limit);

// Leaves out everything that has happened so far. False, with nothing left out, if an attached JVM is beyond that.
bool session_begin_window(struct session *session);

// Ends the profiling that this session started. Returns the sum of its JVMs' profiles, or NULL if there is none.
struct snapshot *session_stop(struct session *session);

// Waits for a launched command, frees the session, and returns the exit status.
int session_close(struct session *session, bool has_result);

#endif
