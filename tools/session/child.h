// A command that jtally has started. Only a signal that the user sends ever ends it early.
#ifndef JTALLY_TOOLS_SESSION_CHILD_H
#define JTALLY_TOOLS_SESSION_CHILD_H

#include "runtime/base/problem.h"

#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

struct child {
    FILE *output; // set first, to take its standard output; NULL leaves it ours
    pid_t pid;    // 0 once it has ended
    int status;
    bool has_descendants;
};

// After interrupts_catch.
bool child_start(struct child *child, char **command, struct problem *problem);

bool child_has_ended(struct child *child);

// Waits for its end, or for `limit` unless that is 0, and passes on each signal that interrupts the wait. If
// `*interrupted` is true on entry, the latest signal is passed on first. Any interrupt sets it.
void child_await(struct child *child, uint64_t limit, bool *interrupted);

#endif
