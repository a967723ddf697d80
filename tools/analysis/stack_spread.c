#include "tools/analysis/stack_spread.h"

#include "runtime/base/tables.h"
#include "tools/base/cli.h"

#include <stdlib.h>

// Its key is the frames themselves, which the snapshot stores with no stray padding.
struct upper_frames {
    size_t position;
    UT_hash_handle hh;
};

// Where an earlier stack with the same upper frames stands, or else `unused`.
static size_t position_of(struct upper_frames **seen, const struct matched_stack *matched, size_t unused) {
    const struct stack_key *stack = &matched->stack->key;
    const struct place *frames = stack->frames + matched->first_frame + 1;
    size_t size = (stack->depth - matched->first_frame - 1) * sizeof *frames;
    struct upper_frames *upper;
    HASH_FIND(hh, *seen, frames, size, upper);
    if (!upper && (upper = calloc(1, sizeof *upper))) {
        upper->position = unused;
        TABLE_ADD(*seen, frames, size, upper);
    }
    cli_need_memory(upper);
    return upper->position;
}

static struct stack_spread *lay_out(const struct matched_stack *list, bool borrowed) {
    size_t most = 0;
    for (const struct matched_stack *each = list; each; each = each->next)
        most++;
    struct stack_spread *spread = calloc(1, sizeof *spread + most * sizeof *spread->stacks);
    cli_need_memory(spread);
    spread->list = list;
    struct spread_stack *stacks = spread->stacks;
    struct upper_frames *seen = NULL;
    for (const struct matched_stack *each = list; each; each = each->next) {
        size_t at = borrowed ? position_of(&seen, each, spread->count) : spread->count;
        spread->count += at == spread->count;
        stacks[at] = (struct spread_stack){each, snapshot_sum(stacks[at].weight_so_far, each->stack->weight)};
    }
    TABLE_FREE(seen);
    for (size_t i = 1; i < spread->count; i++)
        stacks[i].weight_so_far = snapshot_sum(stacks[i].weight_so_far, stacks[i - 1].weight_so_far);
    return spread;
}

const struct stack_spread *stack_spread_of(struct stack_spread **known, const struct matched_stack *list,
                                           bool borrowed) {
    struct stack_spread *spread;
    HASH_FIND_PTR(*known, &list, spread);
    if (!spread) {
        spread = lay_out(list, borrowed);
        TABLE_ADD(*known, &spread->list, sizeof(void *), spread);
        cli_need_memory(spread);
    }
    spread->uses++;
    return spread;
}

const struct matched_stack *stack_spread_at(const struct stack_spread *spread, uint64_t point) {
    size_t low = 0, high = spread->count - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (spread->stacks[middle].weight_so_far > point)
            high = middle;
        else
            low = middle + 1;
    }
    return spread->stacks[low].matched;
}
