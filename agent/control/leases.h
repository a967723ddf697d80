// The commands that keep profiling going for as long as their connection lasts. Only the control thread calls these.
#ifndef JTALLY_AGENT_CONTROL_LEASES_H
#define JTALLY_AGENT_CONTROL_LEASES_H

#include "runtime/base/problem.h"

#include <jni.h>
#include <stdio.h>

// Makes the connection a lease, unless it is one already. When a `sole` lease ends, so does what it started.
bool leases_grant(int connection, bool sole, struct problem *problem);
bool leases_include(int connection);

// The lease on this connection has started profiling.
void leases_note_attach(int connection);

// Ends the lease, if the connection is one.
void leases_end(int connection);

// Stops profiling that a lease started and none needs any longer, and says so on `reply`. False if that stop fails.
bool leases_stop_unneeded(JavaVM *vm, FILE *reply, struct problem *problem);

// The same when no command is there to be told. True if it has to be called again, because the stop has failed.
bool leases_clean_up(JavaVM *vm);

#endif
