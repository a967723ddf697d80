// A thread that stands by to write a report when the JVM is in trouble.
//
// The thread that meets the trouble may be in a signal handler, hold any lock, or have no stack left, and by then no
// new thread may be able to start. So it only wakes this one, and waits for a limited time.
#ifndef JTALLY_AGENT_ENDINGS_RESCUER_H
#define JTALLY_AGENT_ENDINGS_RESCUER_H

#include "runtime/model/dump_reason.h"

// One thread at a time may start or stop it. False with errno set on failure.
bool rescuer_start(void (*write_report)(enum dump_reason reason));
void rescuer_stop(void);

// Both are safe in a signal handler, and do nothing while the rescuer is stopped or in a forked child.
void rescuer_ask(enum dump_reason reason);
// Returns once the report is written, or the rescuer seems to be stuck.
void rescuer_ask_and_wait(enum dump_reason reason);

#endif
