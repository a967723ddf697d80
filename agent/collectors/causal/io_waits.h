// Accounts for threads that block on files, pipes and sockets, by standing between the JDK's libraries and the kernel.
//
// What arrives is taken for an answer to what the process last wrote on the same connection, and so to come at that
// writer's time. A reply from a database then takes as long as ever, and a pipe between two threads passes time on.
#ifndef JTALLY_AGENT_COLLECTORS_CAUSAL_IO_WAITS_H
#define JTALLY_AGENT_COLLECTORS_CAUSAL_IO_WAITS_H

// Call it again now and then, for libraries that the JDK has loaded since.
void io_waits_start(void);
void io_waits_stop(void);

#endif
