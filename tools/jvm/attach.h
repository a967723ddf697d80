// What `jtally attach` shares with the commands that also attach.
#ifndef JTALLY_TOOLS_JVM_ATTACH_H
#define JTALLY_TOOLS_JVM_ATTACH_H

#include "tools/jvm/remote.h"

// Does nothing if the JVM has the agent. Fails with a message if it cannot be loaded.
void attach_load_agent(const struct target *target);

// Loads the agent if need be, and asks it to count with these options, over the connection `lease` unless that is -1.
// The result is as from remote_ask.
bool attach_and_count(const struct target *target, int lease, const char *text, struct reply *reply,
                      struct problem *problem);

#endif
