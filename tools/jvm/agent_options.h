// The agent's options as a command line gives them.
#ifndef JTALLY_TOOLS_JVM_AGENT_OPTIONS_H
#define JTALLY_TOOLS_JVM_AGENT_OPTIONS_H

#include "runtime/options/options.h"

// The words joined into one option string, to be freed.
char *agent_options_join(char *const *words, int count);

// Fails with the agent's own message if they are wrong. For `help`, prints it and exits.
struct options *agent_options_check(const char *text);

#endif
