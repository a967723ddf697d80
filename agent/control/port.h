// `port=`: aprof's DUMP and BYE, on loopback and in text.
#ifndef JTALLY_AGENT_CONTROL_PORT_H
#define JTALLY_AGENT_CONTROL_PORT_H

#include "agent/control/reports.h"
#include "agent/control/server.h"

// The listening socket, or -1.
int port_listen(uint16_t port, struct problem *problem);

struct server *port_serve(int listener, struct reports *reports);

#endif
