// Carries reports out of a container: they go over a connection to the command, which writes the files.
#ifndef JTALLY_AGENT_CONTROL_COURIER_H
#define JTALLY_AGENT_CONTROL_COURIER_H

#include "runtime/base/channel.h"

#include <stddef.h>

// These three are for the control thread. A connection is offered first, so that an attach that is refused leaves the
// courier of a running session alone. The offer is taken up by the next session to start, unless it is withdrawn.
void courier_offer(int connection);
void courier_mark_offer_wanted(void);
void courier_withdraw_offer(void);

// As a session starts and ends.
void courier_engage(void);
void courier_dismiss(void);

bool courier_is_engaged(void);

// Returns once the file is written, or false with errno set.
bool courier_carry(enum channel_action action, const char *path, const char *report, size_t size);

#endif
