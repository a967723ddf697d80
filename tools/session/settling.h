// Watches a JVM's compiler threads from outside, to tell when they have made up for the code that an attach discarded.
#ifndef JTALLY_TOOLS_SESSION_SETTLING_H
#define JTALLY_TOOLS_SESSION_SETTLING_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

// Set `pid`, and leave the rest 0.
struct settling {
    pid_t pid;
    uint64_t since_ns, busy_ns; // the start of the current stretch, and the compilers' time by then
    bool was_busy;
    bool is_over;
};

// Call it again and again. It takes a `struct settling`, to serve as a session's `is_done`.
bool settling_is_over(void *context);

#endif
