// The commands that wait on the channel for the last profile, so that they get it even if the JVM ends first.
#ifndef JTALLY_AGENT_CONTROL_WAITING_CLIENTS_H
#define JTALLY_AGENT_CONTROL_WAITING_CLIENTS_H

#include "runtime/model/snapshot.h"

// Takes over the connection, and closes it if there is no room for one more.
void waiting_clients_add(int connection);

void waiting_clients_drop_those_gone(void);
bool waiting_clients_exist(void);

// Sends the profile to each client, unless it is NULL, and closes the connections.
void waiting_clients_send(const struct snapshot *last);

#endif
