// Runs the selftest's Java program under the agent, in a temporary folder that is removed when the command exits.
#ifndef JTALLY_TOOLS_SELFTEST_TRIAL_H
#define JTALLY_TOOLS_SELFTEST_TRIAL_H

#include <stdio.h>

struct trial {
    int status;          // the JVM's, as a shell would give it
    FILE *output;        // what the program printed
    const char *profile; // the path of what the agent counted
};

// `java` is a path, or a name to find on PATH. Fails with a message if `java` cannot be run.
// Call it once: it moves this process into the folder.
struct trial trial_run(const char *java, char *const *checks, int count);

#endif
