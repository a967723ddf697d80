#include "runtime/stacks/stack_store.h"

#include "runtime/base/interned.h"
#include "runtime/base/tables.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

struct stored_frame {
    struct frame frame;
    // Hashed as bytes, so it has no padding.
    struct frame_identity {
        const char *method;
        uint32_t line, role;
    } identity;
    UT_hash_handle hh;
};

struct shared_figure {
    _Atomic uint64_t value;
    _Atomic double variance;
};

// Only its figures and `newer` ever change, so a reader needs no lock.
struct stored_stack {
    struct stored_stack *_Atomic newer;
    struct shared_figure *figures;
    size_t depth;
    UT_hash_handle hh;
    // Hashed as bytes from here on.
    const char *type, *thread;
    const struct frame *frames[];
};

struct stack_store {
    size_t measures, room, reserve;
    bool by_library;
    _Atomic bool crowded;
    struct interned *names;
    struct stored_frame *frames;
    struct stored_stack *by_key, *wanted, *other, *newest; // `other` is the oldest
    const struct frame *other_frame, *deeper_frame;
};

static bool take_room(struct stack_store *store, size_t frames, size_t leaving) {
    size_t cost = frames + STACK_STORE_OVERHEAD;
    if (store->room < leaving + cost) {
        store->crowded = true;
        return false;
    }
    store->room -= cost;
    return true;
}

const char *stack_store_name(struct stack_store *store, const char *name) {
    const char *found = interned_find(store->names, name);
    if (!found && take_room(store, strlen(name) / sizeof(void *), 0))
        found = interned_add(&store->names, name);
    return found ? found : STACK_STORE_OTHER;
}

const struct frame *stack_store_frame(struct stack_store *store, struct place place, enum frame_role role) {
    struct frame_identity identity = {stack_store_name(store, place.method), place.line, role};
    struct stored_frame *stored = NULL;
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it takes pointers for garbage
    HASH_FIND(hh, store->frames, &identity, sizeof identity, stored);
    if (!stored && take_room(store, 0, 0) && (stored = malloc(sizeof *stored))) {
        *stored = (struct stored_frame){{{identity.method, place.line}, role}, .identity = identity};
        TABLE_ADD(store->frames, &stored->identity, sizeof identity, stored);
    }
    return stored ? &stored->frame : store->other_frame;
}

// With `cut`, the stack goes on beyond the trace. NULL if it is new, and would leave less room than `leaving`.
static struct stored_stack *find(struct stack_store *store, struct stack_trace trace, bool cut, size_t leaving) {
    struct stored_stack *wanted = store->wanted;
    wanted->type = trace.type;
    wanted->thread = trace.thread;
    memcpy((void *)wanted->frames, (const void *)trace.frames, trace.depth * sizeof(void *));
    wanted->frames[trace.depth] = store->deeper_frame;
    wanted->depth = trace.depth + cut;
    size_t size = sizeof *wanted + wanted->depth * sizeof(void *);
    size_t key_at = offsetof(struct stored_stack, type);
    struct stored_stack *stack = NULL;
    HASH_FIND(hh, store->by_key, (char *)wanted + key_at, size - key_at, stack);
    if (stack || !take_room(store, wanted->depth, leaving) ||
        !(stack = calloc(1, size + store->measures * sizeof *stack->figures)))
        return stack;
    memcpy(stack, wanted, size);
    stack->figures = (struct shared_figure *)(stack->frames + stack->depth);
    TABLE_ADD(store->by_key, (char *)stack + key_at, size - key_at, stack);
    if (stack && store->newest)
        store->newest->newer = stack;
    store->newest = stack ? stack : store->newest;
    return stack;
}

static struct stored_stack *find_shortened(struct stack_store *store, struct stack_trace trace) {
    const struct frame *kept[4] = {trace.frames[0]};
    size_t count = 1;
    if (trace.frames[0]->role == FRAME_DETAIL && trace.depth > 1)
        kept[count++] = trace.frames[1];
    size_t charged = frames_charged(trace.frames, trace.depth);
    // A tracked frame in between is why the nearer ones are not charged.
    for (size_t i = charged; charged < trace.depth && i-- > count;) {
        if (trace.frames[i]->role == FRAME_TRACKED) {
            kept[count++] = trace.frames[i];
            break;
        }
    }
    if (charged >= count && charged < trace.depth)
        kept[count++] = trace.frames[charged];
    struct stored_stack *stack =
        find(store, (struct stack_trace){trace.type, trace.thread, kept, count}, count < trace.depth, 0);
    return stack ? stack : store->other;
}

struct stored_stack *stack_store_find(struct stack_store *store, struct stack_trace trace) {
    struct stored_stack *stack = find(store, trace, false, store->reserve);
    size_t kept = stack ? 0 : frames_charged(trace.frames, trace.depth) + 1;
    if (!stack && kept < trace.depth)
        stack =
            find(store, (struct stack_trace){trace.type, trace.thread, trace.frames, kept}, true, store->reserve / 2);
    return stack ? stack : find_shortened(store, trace);
}

struct stored_stack *stack_store_shortened(struct stack_store *store, const struct stored_stack *stack) {
    return find_shortened(store, (struct stack_trace){stack->type, NULL, stack->frames, stack->depth});
}

struct stored_stack *stack_store_other(const struct stack_store *store) {
    return store->other;
}

struct stack_store *stack_store_new(size_t measures, size_t room, bool by_library) {
    struct stack_store *store = malloc(sizeof *store);
    if (!store)
        return NULL;
    *store = (struct stack_store){measures, room, .reserve = room / 3, .by_library = by_library};
    store->wanted = calloc(1, sizeof *store->wanted + (STACK_STORE_MOST_DEPTH + 1) * sizeof(void *));
    store->deeper_frame = stack_store_frame(store, (struct place){STACK_STORE_DEEPER, 0}, FRAME_LIBRARY);
    store->other_frame = stack_store_frame(store, (struct place){STACK_STORE_OTHER, 0}, FRAME_PROGRAM);
    if (store->wanted && store->deeper_frame && store->other_frame &&
        (store->other = find(store, (struct stack_trace){.frames = &store->other_frame, .depth = 1}, false, 0)))
        return store;
    stack_store_free(store);
    return NULL;
}

void stack_store_free(struct stack_store *store) {
    if (!store)
        return;
    TABLE_FREE(store->by_key);
    TABLE_FREE(store->frames);
    interned_free(&store->names);
    free(store->wanted);
    free(store);
}

struct figure stored_stack_figure(const struct stored_stack *stack, size_t measure) {
    return (struct figure){stack->figures[measure].value, stack->figures[measure].variance};
}

void stored_stack_charge(struct stored_stack *stack, size_t measure, struct figure figure) {
    struct figure sum = stored_stack_figure(stack, measure);
    measure_add(&sum, figure);
    stack->figures[measure].value = sum.value;
    stack->figures[measure].variance = sum.variance;
}

bool stack_store_is_crowded(const struct stack_store *store) {
    return store->crowded;
}

const struct stored_stack *stack_store_next(const struct stack_store *store, const struct stored_stack *stack) {
    return stack ? stack->newer : store->other;
}

struct stack_trace stored_stack_trace(const struct stored_stack *stack) {
    return (struct stack_trace){stack->type, stack->thread, stack->frames, stack->depth};
}

size_t stored_stack_places(const struct stored_stack *stack, struct place places[STACK_STORE_MOST_DEPTH]) {
    for (size_t i = 0; i < stack->depth; i++)
        places[i] = stack->frames[i]->place;
    return stack->depth;
}

struct table_key stack_store_key(const struct stack_store *store, const struct stored_stack *stack,
                                 struct stack_key_parts *parts) {
    struct row_key row = frames_row_key(stack->frames, stack->depth, store->by_library ? parts->label : NULL);
    row.type = stack->type;
    row.thread = stack->thread;
    return (struct table_key){.row = row, .frames = parts->frames, .depth = stored_stack_places(stack, parts->frames)};
}

bool stack_store_copy(const struct stack_store *store, struct measure_table *table, struct snapshot *snapshot) {
    struct stack_key_parts parts;
    for (const struct stored_stack *stack = store->other; stack; stack = stack->newer) {
        struct figure figures[MEASURE_TABLE_MAX_MEASURES] = {0};
        bool is_charged = false;
        for (size_t i = 0; i < store->measures; i++)
            is_charged |= (figures[i] = stored_stack_figure(stack, i)).value > 0;
        struct table_key key = stack_store_key(store, stack, &parts);
        if (is_charged && !measure_table_add(table, &key, figures))
            return false;
    }
    for (const struct stored_frame *stored = store->frames; stored; stored = stored->hh.next) {
        const char *method = stored->frame.place.method;
        if (frame_is_users(stored->frame.role) && method[0] != '<' && !snapshot_add_known(snapshot, method))
            return false;
    }
    return true;
}
