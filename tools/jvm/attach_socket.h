// HotSpot's attach mechanism, as JDK 8 to 25 speak it on Linux.
#ifndef JTALLY_TOOLS_JVM_ATTACH_SOCKET_H
#define JTALLY_TOOLS_JVM_ATTACH_SOCKET_H

#include "tools/jvm/process.h"

// Has the JVM load the library and call its Agent_OnAttach. Fails with a message if it does not.
void attach_socket_load(const struct target *target, const char *library, const char *options);

#endif
