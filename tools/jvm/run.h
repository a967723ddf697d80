// What `jtally run` shares with the commands that also start a program.
#ifndef JTALLY_TOOLS_JVM_RUN_H
#define JTALLY_TOOLS_JVM_RUN_H

// Puts the agent, with these options, into every JVM that this process or its descendants start from now on.
void run_set_environment(const char *text);

#endif
