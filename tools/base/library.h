// Finds the agent that belongs to this command. Both functions fail with a message, and their results are to be freed.
#ifndef JTALLY_TOOLS_BASE_LIBRARY_H
#define JTALLY_TOOLS_BASE_LIBRARY_H

#define LIBRARY_NAME "libjtally.so"

// The absolute path: beside the command, as in the build tree, or in ../lib/jtally, as installed.
char *library_path(void);

// `-agentpath:PATH`, with `=OPTIONS` unless they are empty.
char *library_flag(const char *options);

#endif
