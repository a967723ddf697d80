// Finds the sampled stacks that belong to each row of a snapshot.
#ifndef JTALLY_RUNTIME_MODEL_STACK_MATCH_H
#define JTALLY_RUNTIME_MODEL_STACK_MATCH_H

#include "runtime/model/snapshot.h"

struct matched_stack {
    const struct stack *stack;
    size_t first_frame; // the row's site or, without `has_site`, its caller
    bool has_site;      // false where compiled code replaced the library frames, as it does for an intrinsic
    const struct matched_stack *next;
};

struct stack_match;

// NULL when memory runs out. The snapshot must outlive the result.
struct stack_match *stack_match_new(const struct snapshot *snapshot);
void stack_match_free(struct stack_match *match);

// The stacks with the row's type, thread, site and caller; failing any, those with all but its site; or NULL.
// Rows that differ in nothing else share their stacks.
const struct matched_stack *stack_match_of(const struct stack_match *match, const struct row *row);

// The same, but NULL if another row has already taken these stacks.
const struct matched_stack *stack_match_take(struct stack_match *match, const struct row *row);

#endif
