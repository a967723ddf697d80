// The thread that writes the periodic reports. There is at most one.
#ifndef JTALLY_AGENT_CONTROL_DUMPER_H
#define JTALLY_AGENT_CONTROL_DUMPER_H

#include "agent/control/reports.h"

// Does nothing if the options ask for no periodic reports. False with errno set on failure.
bool dumper_start(struct reports *reports);

// Waits for a report that is being written.
void dumper_stop(void);

#endif
