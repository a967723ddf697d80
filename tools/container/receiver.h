// Writes the reports of a JVM in a container to files outside it. The container is handed no descriptor of ours, so it
// can write only the files that the options name, and only through this process.
#ifndef JTALLY_TOOLS_CONTAINER_RECEIVER_H
#define JTALLY_TOOLS_CONTAINER_RECEIVER_H

#include "runtime/options/name_list.h"

// Takes over the connection of a CHANNEL_CARRY request, in a background process that ends when the agent closes it.
// `patterns` are absolute paths as typed, with their %p, %t and #.
void receiver_start(int connection, const struct name_list *patterns);

// Whether the agent could have made this path from the pattern.
bool receiver_path_fits(const char *pattern, const char *path);

// What that process does. Returns when the connection ends, or breaks the protocol.
void receiver_serve(int connection, const struct name_list *patterns);

#endif
