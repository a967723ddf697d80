#include "runtime/stacks/stack_store.h"

#include "runtime/base/interned.h"
#include "runtime/base/tables.h"

#include <stdlib.h>
#include <string.h>

struct stored_frame {
    struct cpu_frame frame;
    struct frame_identity {
        const char *method;
        uint32_t line, role;
    } identity;
    UT_hash_handle hh;
};

struct cpu_stack {
    UT_hash_handle hh;
    size_t depth;
    struct figure *figures;
    // The rest is the key.
    const char *thread;
    const struct cpu_frame *frames[];
};

struct cpu_stacks {
    size_t measures, room, reserve;
    bool by_library;
    struct interned *names;
    struct stored_frame *frames;
    struct cpu_stack *all, *other, *wanted;
    const struct cpu_frame *other_frame, *deeper_frame;
};

static bool take_room(struct cpu_stacks *stacks, size_t frames, size_t leaving) {
    size_t cost = frames + CPU_STACKS_OVERHEAD;
    if (stacks->room < leaving + cost)
        return false;
    stacks->room -= cost;
    return true;
}

static const char *stored_name(struct cpu_stacks *stacks, const char *name) {
    const char *found = interned_find(stacks->names, name);
    return found || !take_room(stacks, strlen(name) / sizeof(void *), 0) ? found : interned_add(&stacks->names, name);
}

const struct cpu_frame *cpu_stacks_frame(struct cpu_stacks *stacks, struct place place, enum cpu_frame_role role) {
    struct frame_identity identity;
    memset(&identity, 0, sizeof identity); // it is hashed as bytes
    identity.method = stored_name(stacks, place.method);
    identity.line = place.line;
    identity.role = role;
    struct stored_frame *stored = NULL;
    HASH_FIND(hh, stacks->frames, &identity, sizeof identity, stored);
    if (stored)
        return &stored->frame;
    if (!identity.method || !take_room(stacks, 0, 0) || !(stored = calloc(1, sizeof *stored)))
        return stacks->other_frame;
    stored->frame = (struct cpu_frame){{identity.method, place.line}, role};
    stored->identity = identity;
    HASH_ADD(hh, stacks->frames, identity, sizeof identity, stored);
    if (stored->hh.tbl)
        return &stored->frame;
    free(stored);
    return stacks->other_frame;
}

// NULL if the stack is new, and would leave less room than `leaving`.
static struct cpu_stack *find(struct cpu_stacks *stacks, const char *thread, const struct cpu_frame *const *frames,
                              size_t depth, size_t leaving) {
    size_t frame_bytes = depth * sizeof *frames;
    size_t key_bytes = sizeof thread + frame_bytes;
    stacks->wanted->thread = thread;
    memcpy((void *)stacks->wanted->frames, (const void *)frames, frame_bytes);
    struct cpu_stack *stack = NULL;
    HASH_FIND(hh, stacks->all, (char *)stacks->wanted + offsetof(struct cpu_stack, thread), key_bytes, stack);
    if (stack || !take_room(stacks, depth, leaving) ||
        !(stack = calloc(1, sizeof *stack + frame_bytes + stacks->measures * sizeof *stack->figures)))
        return stack;
    memcpy(stack, stacks->wanted, sizeof *stack + frame_bytes);
    stack->depth = depth;
    stack->figures = (struct figure *)(stack->frames + depth);
    HASH_ADD_KEYPTR(hh, stacks->all, (char *)stack + offsetof(struct cpu_stack, thread), key_bytes, stack);
    if (stack->hh.tbl)
        return stack;
    free(stack);
    return NULL;
}

// The position of the frame that is charged, or `depth`.
static size_t charged_frame(const struct cpu_frame *const *frames, size_t depth) {
    size_t at = 0;
    while (at < depth && frames[at]->role != CPU_FRAME_CHARGED)
        at++;
    return at;
}

static struct cpu_stack *find_shortened(struct cpu_stacks *stacks, const char *thread,
                                        const struct cpu_frame *const *frames, size_t depth) {
    const struct cpu_frame *kept[4] = {frames[0]};
    size_t count = 1;
    if (frames[0]->role == CPU_FRAME_DETAIL && depth > 1)
        kept[count++] = frames[1];
    size_t charged = charged_frame(frames, depth);
    if (charged >= count && charged < depth)
        kept[count++] = frames[charged];
    if (count < depth)
        kept[count++] = stacks->deeper_frame;
    struct cpu_stack *stack = find(stacks, thread, kept, count, 0);
    return stack ? stack : stacks->other;
}

struct cpu_stack *cpu_stacks_find(struct cpu_stacks *stacks, const char *thread, const struct cpu_frame *const *frames,
                                  size_t depth) {
    struct cpu_stack *stack = find(stacks, thread, frames, depth, stacks->reserve);
    return stack ? stack : find_shortened(stacks, thread, frames, depth);
}

struct cpu_stack *cpu_stacks_shortened(struct cpu_stacks *stacks, const struct cpu_stack *stack) {
    return find_shortened(stacks, NULL, stack->frames, stack->depth);
}

struct cpu_stack *cpu_stacks_other(const struct cpu_stacks *stacks) {
    return stacks->other;
}

struct cpu_stacks *cpu_stacks_new(size_t measures, size_t room, bool by_library) {
    struct cpu_stacks *stacks = malloc(sizeof *stacks);
    if (!stacks)
        return NULL;
    *stacks = (struct cpu_stacks){measures, room, .reserve = room / 3, .by_library = by_library};
    stacks->wanted = calloc(1, sizeof *stacks->wanted + CPU_STACKS_MOST_DEPTH * sizeof *stacks->wanted->frames);
    stacks->deeper_frame = cpu_stacks_frame(stacks, (struct place){CPU_DEEPER, 0}, CPU_FRAME_LIBRARY);
    stacks->other_frame = cpu_stacks_frame(stacks, (struct place){CPU_OTHER_STACKS, 0}, CPU_FRAME_CHARGED);
    if (stacks->wanted && stacks->deeper_frame && stacks->other_frame &&
        (stacks->other = find(stacks, NULL, &stacks->other_frame, 1, 0)))
        return stacks;
    cpu_stacks_free(stacks);
    return NULL;
}

void cpu_stacks_free(struct cpu_stacks *stacks) {
    if (!stacks)
        return;
    TABLE_FREE(stacks->all);
    TABLE_FREE(stacks->frames);
    interned_free(&stacks->names);
    free(stacks->wanted);
    free(stacks);
}

void cpu_stack_charge(struct cpu_stack *stack, size_t measure, struct figure figure) {
    measure_add(&stack->figures[measure], figure);
}

struct table_key cpu_stacks_key(const struct cpu_stacks *stacks, const struct cpu_stack *stack,
                                struct cpu_key_parts *parts) {
    struct place *frames = parts->frames;
    for (size_t i = 0; i < stack->depth; i++)
        frames[i] = stack->frames[i]->place;
    size_t charged = charged_frame(stack->frames, stack->depth);
    struct row_key row = {.site = frames[0], .thread = stack->thread, .library = charged > 0};
    size_t running = stack->frames[0]->role == CPU_FRAME_DETAIL && stack->depth > 1;
    if (charged == stack->depth && !stacks->by_library)
        charged = running;
    if (charged == stack->depth) {
        packages_label_library(stack->frames[running]->place.method, parts->label);
        row.caller.method = parts->label;
    } else if (charged > 0) {
        row.caller = frames[charged];
        row.via = frames[charged - 1].method;
    }
    return (struct table_key){.row = row, .frames = frames, .depth = stack->depth};
}

bool cpu_stacks_copy(const struct cpu_stacks *stacks, struct measure_table *into) {
    struct cpu_key_parts parts;
    for (const struct cpu_stack *stack = stacks->all; stack; stack = stack->hh.next) {
        bool is_charged = false;
        for (size_t i = 0; i < stacks->measures; i++)
            is_charged |= stack->figures[i].value > 0;
        struct table_key key = cpu_stacks_key(stacks, stack, &parts);
        if (is_charged && !measure_table_add(into, &key, stack->figures))
            return false;
    }
    return true;
}

bool cpu_stacks_list_methods(const struct cpu_stacks *stacks, struct snapshot *into) {
    for (const struct stored_frame *stored = stacks->frames; stored; stored = stored->hh.next) {
        const char *method = stored->frame.place.method;
        if (stored->frame.role == CPU_FRAME_CHARGED && method[0] != '<' && !snapshot_add_known(into, method))
            return false;
    }
    return true;
}
