// The commands that wait on the channel for the last profile, so that they get it even if the JVM ends first.
#ifndef JTALLY_AGENT_CONTROL_FOLLOWERS_H
#define JTALLY_AGENT_CONTROL_FOLLOWERS_H

#include "runtime/model/snapshot.h"

// Takes over the connection, and closes it if there is no room for one more.
void followers_add(int connection);

void followers_drop_those_gone(void);
bool followers_are_waiting(void);

// Answers each of them, and lets them go. NULL only lets them go.
void followers_send(const struct snapshot *last);

#endif
