// Chooses what to try next, and says when the ranking is clear.
//
// Experiments come in rounds of three on one line, in a random order: one with no speed-up, one at the speed-up that
// ranks lines, and one that fills in the rest of the curve. So a program that drifts affects all three alike.
#ifndef JTALLY_RUNTIME_CAUSAL_CAUSAL_PLAN_H
#define JTALLY_RUNTIME_CAUSAL_CAUSAL_PLAN_H

#include "runtime/causal/causal_gain.h"

enum {
    CAUSAL_ROUND = 3
};

struct causal_candidate {
    double load;                      // its recent time, running, waiting or paused, for each second that passed
    const struct causal_curve *curve; // NULL until it has been tried
};

// Whether speeding it up could gain enough to measure.
bool causal_plan_is_worth_trying(const struct causal_candidate *candidate);

// The position of the candidate whose margin most needs another round, or `count` if none is worth trying.
size_t causal_plan_choose(const struct causal_candidate *candidates, size_t count);

// The speed-ups of a candidate's next round, in percent. `random` is the state of the generator, and not zero.
void causal_plan_round(const struct causal_candidate *candidate, uint64_t *random, unsigned percents[CAUSAL_ROUND]);

bool causal_plan_is_clear(const struct causal_candidate *candidates, size_t count);

#endif
