// One recording, of a running JVM or of a command: what the user asked for, and what they get.
#ifndef JTALLY_TOOLS_RECORD_RECORDING_H
#define JTALLY_TOOLS_RECORD_RECORDING_H

#include <stdbool.h>
#include <stdint.h>

struct recording {
    char *options;        // for the agent: the defaults, then the user's
    bool has_own_options; // the user gave some
    bool awaits_jit;      // an attach rewrites classes, and the user has not said what to leave out
    uint64_t delay;       // in nanoseconds
    uint64_t duration;    // 0 for no limit
    char *profile_path;
    char *page_path;
};

// Each of these makes the whole recording, and returns the exit status.
int recording_of_jvm(const struct recording *recording, const char *pid);
int recording_of_command(const struct recording *recording, char **command);

#endif
