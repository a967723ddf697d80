// Tells from a thread's stack why it waits, and whether it only waits for work.
#ifndef JTALLY_RUNTIME_WAITING_WAIT_KINDS_H
#define JTALLY_RUNTIME_WAITING_WAIT_KINDS_H

#include "runtime/model/waiting_table.h"
#include "runtime/stacks/frame.h"

enum {
    // At most this many frames of the JDK lead to a thread's own code. More mean a job, as of a pool or a server.
    WAIT_KINDS_STARTING_FRAMES = 2
};

// What the JVM and the kernel say of the thread.
enum wait_state {
    WAIT_STATE_RUNNABLE,
    WAIT_STATE_MONITOR,
    WAIT_STATE_PARKED,
    WAIT_STATE_IN_JVM, // parked, asleep, in Object.wait, or held by the JVM itself
    WAIT_STATE_IN_NATIVE,
};

// From the least idle to the most.
enum idleness {
    IDLE_NEVER,
    IDLE_IF_ENDLESS, // if the thread does nothing else for as long as it is watched
    IDLE_IF_LONG,    // that, or if it lasts about a second, as in a timer's loop
    IDLE_ALWAYS,
};

struct wait_kind {
    enum wait_cause cause;
    enum idleness idleness;
    bool has_owner; // a lock of java.util.concurrent that records which thread holds it
};

// The frames come leaf first, and there is at least one.
struct wait_kind wait_kind_of(const struct frame *const *frames, size_t depth, enum wait_state state);

// Whether a method is named like one in which a thread begins.
bool wait_kinds_starts_thread(const char *method);

#endif
