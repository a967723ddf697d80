// Has the rescuer write a report when the JVM is running out of memory, because what follows is often a SIGKILL.
#ifndef JTALLY_AGENT_ENDINGS_LOW_MEMORY_H
#define JTALLY_AGENT_ENDINGS_LOW_MEMORY_H

// Needs a JVM thread. It watches whatever this JVM lets it see, until the next stop.
void low_memory_watch(void);

#endif
