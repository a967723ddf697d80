#include "runtime/survival/stack_shares.h"

size_t stack_shares_divide(const struct cohort *cohort, struct stack_share shares[STACK_SHARES_MOST]) {
    size_t count = 0;
    double total = 0;
    // The newest come first, since a leak goes on and the stacks of a program's start do not.
    for (uint32_t i = cohort->count; i-- > 0;) {
        const struct object_sample *sample = &cohort->samples[i];
        if (!sample->survived || !sample->stack)
            continue;
        size_t at = 0;
        while (at < count && at < STACK_SHARES_MOST - 1 && shares[at].stack != sample->stack)
            at++;
        if (at == count)
            shares[count++] = (struct stack_share){.stack = at < STACK_SHARES_MOST - 1 ? sample->stack : NULL};
        shares[at].to += sample->bytes;
        total += sample->bytes;
    }
    if (count == 0)
        shares[count++] = (struct stack_share){0};
    for (size_t i = 0; i < count; i++) {
        shares[i].from = i ? shares[i - 1].to : 0;
        shares[i].to = i + 1 < count ? shares[i].from + shares[i].to / total : 1;
    }
    return count;
}

// A probe stands after the constructor's call, which may be on a later line than the `new`. What is counted at a call
// has a site that is no longer on the stack.
const struct place *stack_shares_frames(const struct stored_stack *stack, struct place site,
                                        struct place room[STACK_SHARES_ROOM], size_t *depth) {
    *depth = stored_stack_places(stack, room + 1);
    struct place *first = strcmp(room[1].method, site.method) == 0 ? room + 1 : room;
    *depth += first == room;
    *first = site;
    return first;
}
