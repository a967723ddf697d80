#include "tools/analysis/caller_stacks.h"

#include "runtime/base/tables.h"
#include "tools/base/cli.h"

// How loosely a stack may fit, from the closest: one bit for any line, and one for any thread.
enum {
    ANY_LINE = 1,
    ANY_THREAD = 2,
    LOOSENESSES = 4,
};

// Hashed as bytes, so it has no padding. With no method, it stands for a thread that has samples.
struct anchor_key {
    const char *process, *thread, *method;
    uint32_t line;
    uint16_t looseness;
    uint16_t uncalled; // library work with no caller, whose stacks must not be mixed with those that have one
};

struct anchor {
    struct anchor_key key;
    struct matched_stack *stacks;
    UT_hash_handle hh;
};

struct caller_stacks {
    struct anchor *anchors;
};

struct place caller_stacks_anchor(const struct row_key *key) {
    return key->caller.method && *key->caller.method != '<' ? key->caller : key->site;
}

static struct anchor_key key_of(const struct row_key *row, struct place place, unsigned looseness) {
    bool uncalled = row->library && caller_stacks_anchor(row).method != row->caller.method;
    return (struct anchor_key){row->process,        looseness & ANY_THREAD ? NULL : row->thread,
                               place.method,        looseness & ANY_LINE ? 0 : place.line,
                               (uint16_t)looseness, uncalled};
}

static struct anchor_key thread_key(const struct row_key *row) {
    return (struct anchor_key){.process = row->process, .thread = row->thread};
}

static struct anchor *find(const struct caller_stacks *callers, struct anchor_key key) {
    struct anchor *anchor;
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it takes the bytes of pointers for garbage
    HASH_FIND(hh, callers->anchors, &key, sizeof key, anchor);
    return anchor;
}

static void add_anchor(struct caller_stacks *callers, struct anchor_key key) {
    struct anchor *anchor = find(callers, key);
    if (!anchor && (anchor = calloc(1, sizeof *anchor))) {
        anchor->key = key;
        TABLE_ADD(callers->anchors, &anchor->key, sizeof key, anchor);
    }
    cli_need_memory(anchor);
}

// Of the frames of a recursive method, only the innermost is taken.
static void offer_frame(struct caller_stacks *callers, const struct row_key *row, const struct stack *stack,
                        size_t frame) {
    if (!find(callers, key_of(row, stack->key.frames[frame], ANY_LINE | ANY_THREAD)))
        return;
    for (unsigned looseness = 0; looseness < LOOSENESSES; looseness++) {
        struct anchor *anchor = find(callers, key_of(row, stack->key.frames[frame], looseness));
        if (!anchor || (anchor->stacks && anchor->stacks->stack == stack))
            continue;
        struct matched_stack *matched = malloc(sizeof *matched);
        cli_need_memory(matched);
        *matched = (struct matched_stack){.stack = stack, .first_frame = frame, .next = anchor->stacks};
        anchor->stacks = matched;
    }
}

struct caller_stacks *caller_stacks_new(const struct snapshot *snapshot, struct stack_match *match) {
    struct caller_stacks *callers = calloc(1, sizeof *callers);
    cli_need_memory(callers);
    for (const struct row *row = snapshot->rows; row && snapshot->stacks; row = row->hh.next) {
        bool wanted = !stack_match_of(match, row);
        for (unsigned looseness = 0; wanted && looseness < LOOSENESSES; looseness++)
            add_anchor(callers, key_of(&row->key, caller_stacks_anchor(&row->key), looseness));
    }
    for (const struct row *row = snapshot->rows; row && snapshot->stacks; row = row->hh.next) {
        for (const struct matched_stack *own = stack_match_take(match, row); own; own = own->next) {
            add_anchor(callers, thread_key(&row->key));
            for (size_t frame = 0; frame < own->stack->key.depth; frame++)
                offer_frame(callers, &row->key, own->stack, frame);
        }
    }
    return callers;
}

void caller_stacks_free(struct caller_stacks *callers) {
    for (const struct anchor *anchor = callers->anchors; anchor; anchor = anchor->hh.next) {
        for (const struct matched_stack *matched = anchor->stacks, *next; matched; matched = next) {
            next = matched->next;
            free((void *)matched);
        }
    }
    TABLE_FREE(callers->anchors);
    free(callers);
}

const struct matched_stack *caller_stacks_of(const struct caller_stacks *callers, const struct row_key *key) {
    for (unsigned looseness = 0; looseness < LOOSENESSES; looseness++) {
        const struct anchor *anchor = find(callers, key_of(key, caller_stacks_anchor(key), looseness));
        if (anchor && anchor->stacks)
            return anchor->stacks;
    }
    return NULL;
}

bool caller_stacks_sampled_thread(const struct caller_stacks *callers, const struct row_key *key) {
    return find(callers, thread_key(key)) != NULL;
}
