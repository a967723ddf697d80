// Makes the JIT record which line of which inlined method each instruction comes from. By default it does so only for
// calls and safepoint polls. The code that it generates is the same.
#ifndef JTALLY_AGENT_JVM_JIT_POSITIONS_H
#define JTALLY_AGENT_JVM_JIT_POSITIONS_H

#include <stdbool.h>

// Holds for what is compiled from now until the next stop.
void jit_positions_record_all(void);

// Whether the JVM's own flags have had it do so from the start.
bool jit_positions_were_always_recorded(void);

#endif
