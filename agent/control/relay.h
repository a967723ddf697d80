// Carries reports out of a container: they go over a connection to the command, which writes the files.
#ifndef JTALLY_AGENT_CONTROL_RELAY_H
#define JTALLY_AGENT_CONTROL_RELAY_H

#include "runtime/base/channel.h"

#include <stddef.h>

// These three are for the control thread. A connection is offered first, so that an attach that is refused leaves the
// relay of a running session alone. The offer is taken up by the next session to start, unless it is withdrawn.
void relay_offer(int connection);
void relay_mark_offer_wanted(void);
void relay_withdraw_offer(void);

// As a session starts and ends.
void relay_open(void);
void relay_close(void);

bool relay_is_open(void);

// Returns once the file is written, or false with errno set.
bool relay_send(enum channel_action action, const char *path, const char *report, size_t size);

#endif
