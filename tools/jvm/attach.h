// What `jtally attach` shares with the commands that also attach.
#ifndef JTALLY_TOOLS_JVM_ATTACH_H
#define JTALLY_TOOLS_JVM_ATTACH_H

#include "tools/jvm/process.h"

// Loads the agent if need be, and has it count with these options. Fails with a message if the JVM refuses.
// Returns its answer, to be freed.
char *attach_and_count(const struct target *target, const char *text);

#endif
