// The stacks among which a row is divided, laid end to end by weight, so that a row can pick a few without a look at
// all.
#ifndef JTALLY_TOOLS_ANALYSIS_STACK_SPREAD_H
#define JTALLY_TOOLS_ANALYSIS_STACK_SPREAD_H

#include "runtime/model/stack_match.h"

struct spread_stack {
    const struct matched_stack *matched;
    uint64_t weight_so_far; // its own and that of all before it
};

struct stack_spread {
    const struct matched_stack *list;
    size_t uses; // how many rows have asked for it
    size_t count;
    UT_hash_handle hh;
    struct spread_stack stacks[];
};

// The spread of a list that is not empty, which is made once and kept in `known`. A row that has `borrowed` the list
// takes only the frames above each `first_frame`, so stacks that agree in those become one. Exits when memory runs out.
const struct stack_spread *stack_spread_of(struct stack_spread **known, const struct matched_stack *list,
                                           bool borrowed);

// The stack that holds this point, which is below the weight of them all.
const struct matched_stack *stack_spread_at(const struct stack_spread *spread, uint64_t point);

#endif
