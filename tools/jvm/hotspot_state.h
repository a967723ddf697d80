// Learns the state of a JVM without disturbing it.
#ifndef JTALLY_TOOLS_JVM_HOTSPOT_STATE_H
#define JTALLY_TOOLS_JVM_HOTSPOT_STATE_H

#include "tools/jvm/process.h"

// A JVM takes attach requests before it has finished starting, and can crash on them. Fails if it never finishes.
void hotspot_state_await_start(const struct target *target);

bool hotspot_state_refuses_attach(const struct target *target);

// The value of a performance counter that holds text, to be freed, or NULL.
char *hotspot_state_text(const struct target *target, const char *name);

// Such as 8 or 17, or 0 if the JVM does not say.
long hotspot_state_release(const struct target *target);

#endif
