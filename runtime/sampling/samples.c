#include "runtime/sampling/samples.h"

#include "runtime/sampling/leaves.h"

#include <math.h>
#include <stdlib.h>

// The JVM draws sample points from a Poisson process over the allocated bytes, and samples an object that holds any.
double samples_weight(double size, uint64_t interval) {
    return size > 0 ? size / -expm1(-size / (double)interval) : (double)interval;
}

void samples_add(struct stored_stack *stack, uint64_t size, uint64_t interval) {
    stored_stack_charge(stack, SAMPLES_BYTES, (struct figure){(uint64_t)samples_weight((double)size, interval), 0});
    stored_stack_charge(stack, SAMPLES_COUNT, (struct figure){1, 0});
}

bool samples_copy(const struct stack_store *store, struct snapshot *into) {
    struct leaves *leaves = leaves_new(into);
    struct place *frames = calloc(STACK_STORE_MOST_DEPTH + 1, sizeof *frames);
    bool whole = leaves && frames;
    for (const struct stored_stack *stack = NULL; whole && (stack = stack_store_next(store, stack));) {
        struct stack_trace trace = stored_stack_trace(stack);
        uint64_t count = stored_stack_figure(stack, SAMPLES_COUNT).value;
        if (!count || !trace.type)
            continue;
        stored_stack_places(stack, frames + 1);
        size_t first =
            leaves_fit(leaves, trace.type, frames, trace.depth, frames_charged(trace.frames, trace.depth) + 1);
        struct stack_key key = {trace.type, trace.thread, NULL, frames + first, trace.depth + 1 - first};
        whole = snapshot_add_stack(into, &key, count, stored_stack_figure(stack, SAMPLES_BYTES).value);
    }
    free(frames);
    leaves_free(leaves);
    return whole && (!stack_store_is_crowded(store) ||
                     snapshot_add_note(into, "There were too many different stacks to keep, so later ones end at "
                                             "their caller, under " STACK_STORE_DEEPER ", or are left out."));
}
