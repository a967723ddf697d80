// When to take the next round of samples. With many busy threads a round costs more, and then rounds become rarer.
#ifndef JTALLY_RUNTIME_WAITING_ROUND_PACE_H
#define JTALLY_RUNTIME_WAITING_ROUND_PACE_H

#include <stdint.h>

enum {
    ROUND_PACE_BUDGET_NS = 160000 // of CPU time for each period: 1.6% of a core at 10 ms
};

// Set the period, and the rest to zero.
struct round_pace {
    uint64_t period;
    uint64_t cpu, usual_cost, random;
};

// How long after the start of this round the next is due. `cpu` is the sampling thread's own clock. The pauses vary, so
// that they cannot fall into step with a timer of the program's.
uint64_t round_pace_next(struct round_pace *pace, uint64_t cpu);

#endif
