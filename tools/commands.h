// The entry point of each command. `argv[0]` is the command's name, and the result is the exit status.
#ifndef JTALLY_TOOLS_COMMANDS_H
#define JTALLY_TOOLS_COMMANDS_H

// Profiling a JVM

// Reading profiles

// Checking jtally itself

#endif
