// Makes the pauses of the garbage collector virtually shorter, as scope_lines.h does for a line.
#ifndef JTALLY_AGENT_COLLECTORS_CAUSAL_SHORTER_PAUSES_H
#define JTALLY_AGENT_COLLECTORS_CAUSAL_SHORTER_PAUSES_H

#include <stdbool.h>
#include <stdint.h>

// Both need a JVM thread. False if the JVM does not report its pauses.
bool shorter_pauses_start(void);
void shorter_pauses_stop(void);

void shorter_pauses_select(unsigned percent);

// The sum of the pauses in all causal runs of this JVM.
uint64_t shorter_pauses_total_ns(void);

#endif
