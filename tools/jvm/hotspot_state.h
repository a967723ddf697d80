// Learns the state of a JVM without disturbing it.
#ifndef JTALLY_TOOLS_JVM_HOTSPOT_STATE_H
#define JTALLY_TOOLS_JVM_HOTSPOT_STATE_H

#include <stdbool.h>
#include <sys/types.h>

// A JVM takes attach requests before it has finished starting, and can crash on them. Fails if it never finishes.
void hotspot_state_await_start(pid_t pid);

bool hotspot_state_refuses_attach(pid_t pid);

#endif
