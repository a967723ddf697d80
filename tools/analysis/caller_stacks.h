// For the rows that no sample hit, finds the sampled stacks that pass through the same caller. Most rows are too small
// to be sampled, but together they can be a third of the bytes.
#ifndef JTALLY_TOOLS_ANALYSIS_CALLER_STACKS_H
#define JTALLY_TOOLS_ANALYSIS_CALLER_STACKS_H

#include "runtime/model/stack_match.h"

struct caller_stacks;

// Takes the stacks of every row from `match`. Exits when memory runs out. Both arguments must outlive the result.
struct caller_stacks *caller_stacks_new(const struct snapshot *snapshot, struct stack_match *match);
void caller_stacks_free(struct caller_stacks *callers);

// The frame through which a row is looked for: its caller, or its site if no frame is its caller.
struct place caller_stacks_anchor(const struct row_key *key);

// The stacks that hold the anchor in their `first_frame`, or NULL. Those of the same thread come before those of
// others, and those through the same line before those through other lines of the method.
const struct matched_stack *caller_stacks_of(const struct caller_stacks *callers, const struct row_key *key);

// Whether the row's thread has any sample at all.
bool caller_stacks_sampled_thread(const struct caller_stacks *callers, const struct row_key *key);

#endif
