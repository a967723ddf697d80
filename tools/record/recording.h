// One recording, of a running JVM or of a command: what the user asked for, and how the window is taken.
#ifndef JTALLY_TOOLS_RECORD_RECORDING_H
#define JTALLY_TOOLS_RECORD_RECORDING_H

#include "runtime/model/snapshot.h"
#include "tools/jvm/process.h"

struct recording {
    char *options;        // for the agent: the defaults, then the user's
    bool has_own_options; // the user gave some
    uint64_t delay;       // in nanoseconds
    uint64_t duration;    // 0 for no limit
    char *profile_path;
    char *page_path;
};

// The JVM's totals so far. NULL if it does not give them.
struct snapshot *recording_dump(const struct target *target, struct problem *problem);

// Takes over both. With no `baseline`, the window is all of `last`.
struct snapshot *recording_window(struct snapshot *baseline, struct snapshot *last, struct problem *problem);

// Writes the profile and the page, prints the summary, and frees the snapshot.
void recording_deliver(const struct recording *recording, struct snapshot *snapshot);

// Each of these makes the whole recording, and returns the exit status.
int recording_of_jvm(const struct recording *recording, const char *pid);
int recording_of_command(const struct recording *recording, char **command);

#endif
