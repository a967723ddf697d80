#include "runtime/model/stack_match.h"

#include "runtime/base/tables.h"

// Native frames such as Object.clone, and reflection's, can stand above the site.
#define FRAMES_ABOVE_SITE 8

// Hashed as bytes, so it has no padding. With no site, it stands for every site under one caller.
struct target_key {
    const char *type, *thread, *process, *site, *caller;
    uint32_t site_line, caller_line;
};

struct match_target {
    struct target_key key;
    const struct matched_stack *stacks;
    bool taken;
    UT_hash_handle hh;
};

struct stack_match {
    struct match_target *targets;
    struct matched_stack stacks[];
};

static const struct place nowhere = {0};

static struct match_target *find(const struct stack_match *match, const struct target_key *key) {
    struct match_target *target;
    HASH_FIND(hh, match->targets, key, sizeof *key, target);
    return target;
}

static struct target_key key_of_row(const struct row *row, struct place site) {
    const struct row_key *key = &row->key;
    struct place caller = row_key_calling_frame(key);
    return (struct target_key){key->type,     key->thread, key->process, site.method,
                               caller.method, site.line,   caller.line};
}

static bool add_target(struct stack_match *match, struct target_key key) {
    struct match_target *target = find(match, &key);
    if (!target && (target = calloc(1, sizeof *target))) {
        target->key = key;
        TABLE_ADD(match->targets, &target->key, sizeof key, target);
    }
    return target != NULL;
}

static bool try_target(struct stack_match *match, struct matched_stack *matched, struct place site,
                       struct place caller) {
    const struct stack_key *stack = &matched->stack->key;
    struct match_target *target = find(match, &(struct target_key){stack->type, stack->thread, stack->process,
                                                                   site.method, caller.method, site.line, caller.line});
    if (target) {
        matched->has_site = site.method != NULL;
        matched->next = target->stacks;
        target->stacks = matched;
    }
    return target != NULL;
}

// Every allocation is counted, so the innermost frame that has a row is the one that the count was charged to.
static void place_stack(struct stack_match *match, struct matched_stack *matched) {
    const struct place *frames = matched->stack->key.frames;
    size_t depth = matched->stack->key.depth;
    for (size_t site = 0; site < depth && site <= FRAMES_ABOVE_SITE; site++) {
        matched->first_frame = site;
        for (size_t caller = site + 1; caller < depth; caller++) {
            if (try_target(match, matched, frames[site], frames[caller]))
                return;
        }
        if (try_target(match, matched, frames[site], nowhere))
            return;
    }
    for (matched->first_frame = 0; matched->first_frame < depth; matched->first_frame++) {
        if (try_target(match, matched, nowhere, frames[matched->first_frame]))
            return;
    }
}

struct stack_match *stack_match_new(const struct snapshot *snapshot) {
    struct stack_match *match = calloc(1, sizeof *match + HASH_COUNT(snapshot->stacks) * sizeof *match->stacks);
    if (!match || !snapshot->stacks)
        return match;
    for (const struct row *row = snapshot->rows; row; row = row->hh.next) {
        if (!add_target(match, key_of_row(row, row->key.site)) ||
            (row_key_calling_frame(&row->key).method && !add_target(match, key_of_row(row, nowhere)))) {
            stack_match_free(match);
            return NULL;
        }
    }
    struct matched_stack *matched = match->stacks;
    for (const struct stack *stack = snapshot->stacks; stack; stack = stack->hh.next, matched++) {
        matched->stack = stack;
        place_stack(match, matched);
    }
    return match;
}

void stack_match_free(struct stack_match *match) {
    if (match)
        TABLE_FREE(match->targets);
    free(match);
}

static struct match_target *target_of(const struct stack_match *match, const struct row *row) {
    struct target_key key = key_of_row(row, row->key.site);
    struct match_target *target = find(match, &key);
    key = key_of_row(row, nowhere);
    return target && !target->stacks ? find(match, &key) : target;
}

const struct matched_stack *stack_match_of(const struct stack_match *match, const struct row *row) {
    const struct match_target *target = target_of(match, row);
    return target ? target->stacks : NULL;
}

const struct matched_stack *stack_match_take(struct stack_match *match, const struct row *row) {
    struct match_target *target = target_of(match, row);
    if (!target || target->taken)
        return NULL;
    target->taken = true;
    return target->stacks;
}
