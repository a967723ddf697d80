// Divides a cohort's figures among the stacks that its survivors were born on.
#ifndef JTALLY_RUNTIME_SURVIVAL_STACK_SHARES_H
#define JTALLY_RUNTIME_SURVIVAL_STACK_SHARES_H

#include "runtime/survival/cohort.h"

enum {
    STACK_SHARES_MOST = 64,
    STACK_SHARES_ROOM = STACK_STORE_MOST_DEPTH + 1,
};

// One stack's share is `to - from`. The shares follow each other from 0 to 1.
struct stack_share {
    const struct stored_stack *stack; // NULL for survivors with no stack, and for the stacks that did not fit
    double from, to;
};

// Returns how many there are: at least one.
size_t stack_shares_divide(const struct cohort *cohort, struct stack_share shares[STACK_SHARES_MOST]);

// The stack's frames, within `room`, made to start at the site that its objects are counted under.
const struct place *stack_shares_frames(const struct stored_stack *stack, struct place site,
                                        struct place room[STACK_SHARES_ROOM], size_t *depth);

#endif
