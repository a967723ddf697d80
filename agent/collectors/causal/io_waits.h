// Accounts for threads that block on files, pipes and sockets, by standing between the JDK's libraries and the kernel.
//
// Input is taken for the answer to what the process last wrote on the same connection, so the reader is excused the
// delay that the writer had paid. A reply from a database then takes as long as ever, and a pipe between two threads
// works like any other wake-up.
#ifndef JTALLY_AGENT_COLLECTORS_CAUSAL_IO_WAITS_H
#define JTALLY_AGENT_COLLECTORS_CAUSAL_IO_WAITS_H

// Call it again now and then, for libraries that the JDK has loaded since.
void io_waits_start(void);
void io_waits_stop(void);

#endif
