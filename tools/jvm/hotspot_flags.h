// Learns how a JVM was started without disturbing it.
#ifndef JTALLY_TOOLS_JVM_HOTSPOT_FLAGS_H
#define JTALLY_TOOLS_JVM_HOTSPOT_FLAGS_H

#include <stdbool.h>
#include <sys/types.h>

bool hotspot_flags_disable_attach(pid_t pid);

#endif
