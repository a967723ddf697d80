// Lends files to a container for as long as it takes a JVM to read them, in a new folder under its /tmp.
#ifndef JTALLY_TOOLS_CONTAINER_STAGING_H
#define JTALLY_TOOLS_CONTAINER_STAGING_H

#include "tools/container/inside.h"

// Copies a file there, for the process's owner alone, under a name that lives until staging_clear. Returns the copy's
// path as the process spells it, to be freed. Fails with a message.
char *staging_lend(pid_t pid, struct identity owner, const char *path, const char *name);

// Takes everything back. That also happens if the command fails or is interrupted.
void staging_clear(void);

#endif
