// A command that jtally has started. Only a signal that the user sends ever ends it early.
#ifndef JTALLY_TOOLS_SESSION_CHILD_H
#define JTALLY_TOOLS_SESSION_CHILD_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct child {
    pid_t pid; // 0 once it has ended
    int status;
    bool has_descendants;
};

// After interrupts_catch. Fails with a message if the command cannot be run.
void child_start(struct child *child, char **command);

bool child_has_ended(struct child *child);

// Waits for its end, or for `limit` unless that is 0, and passes on each signal that interrupts the wait. So it does
// first with the one that `*interrupted` tells of. That is true afterwards if there was any.
void child_await(struct child *child, uint64_t limit, bool *interrupted);

#endif
