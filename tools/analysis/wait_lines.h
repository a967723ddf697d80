// What a profile says of waiting: how much of the work's time it is, and which lines to look at.
#ifndef JTALLY_TOOLS_ANALYSIS_WAIT_LINES_H
#define JTALLY_TOOLS_ANALYSIS_WAIT_LINES_H

#include "runtime/model/operations.h"

enum {
    WAIT_LINES_MOST = 4
};

struct wait_line {
    struct place place;
    uint64_t time;
    enum wait_cause cause;             // the largest
    const struct table_row *commonest; // of its rows with that cause
    struct place holder;               // the line that most often held the lock; may have no method
    double holder_share;               // of the time for which this line waited for locks
};

// It points into the snapshot.
struct wait_lines {
    // CPU time and waiting, without a thread's own loop between two jobs. All zero if the profile has no waiting.
    struct call_split work;
    // The operation that takes the most time, or NULL, and its mean call.
    const char *operation;
    struct call_split call;
    // Largest first. The wait for a processor and pauses of the JVM are no line's fault, and are left out.
    struct wait_line lines[WAIT_LINES_MOST];
    size_t count;
};

// Exits when memory runs out.
struct wait_lines wait_lines_of(const struct snapshot *snapshot);

// From 0 to 1.
double wait_lines_waiting_share(struct call_split split);

// Whether the operation's calls or, with none, the threads at work spend more time waiting than running.
bool wait_lines_mostly_wait(const struct wait_lines *waits);

#endif
