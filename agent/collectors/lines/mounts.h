// A meter belongs to a carrier, so a virtual thread takes its open line and its operations along from one carrier to
// the next. HotSpot reports those moves through two events of its own, so no class of the JDK needs a probe.
#ifndef JTALLY_AGENT_COLLECTORS_LINES_MOUNTS_H
#define JTALLY_AGENT_COLLECTORS_LINES_MOUNTS_H

#include <stdbool.h>

// False if the JVM has virtual threads, and will not report them.
bool mounts_follow(void);
void mounts_stop(void);

#endif
