// The one list of what the agent has changed in the process: flags, signal handlers, imports, the JNI function table.
// A stop undoes them, the latest first, once the collectors have stopped.
#ifndef JTALLY_AGENT_BASE_UNDO_H
#define JTALLY_AGENT_BASE_UNDO_H

#include <stdbool.h>

// Its owner keeps it valid for as long as it is listed, so that to list a change cannot fail.
struct undo_entry {
    const char *name; // for the user: "the handler of SIGSEGV"
    // Returns false, and leaves all as it is, if the change must stay: another tool may have built on it, and would
    // break. What stays must be harmless between runs. It also stays listed, and the next stop tries again.
    bool (*undo)(void *subject);
    void *subject;
    struct undo_entry *earlier; // the list's own
};

// Lists a change that has just been made. One that is still listed keeps its place. Not for a signal handler.
void undo_add(struct undo_entry *change);

// On a JVM thread. Calls `stays`, unless that is NULL, with the name of each change that could not be undone.
void undo_all(void (*stays)(const char *name));

#endif
