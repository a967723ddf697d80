// Stacks and their figures, in bounded memory. One thread at a time may add, and any may read the stacks meanwhile.
//
// As room runs out, new stacks lose detail: first the frames beyond the one that is charged, then all but that and the
// running method. In the end they become STACK_STORE_OTHER, so no figure is ever dropped.
#ifndef JTALLY_RUNTIME_STACKS_STACK_STORE_H
#define JTALLY_RUNTIME_STACKS_STACK_STORE_H

#include "runtime/model/snapshot.h"
#include "runtime/stacks/frame.h"

#define STACK_STORE_OTHER "<other stacks>"
#define STACK_STORE_DEEPER "<deeper frames>" // the root of a stack that was cut short

enum {
    STACK_STORE_JAVA_FRAMES = 1024,
    STACK_STORE_MOST_DEPTH = STACK_STORE_JAVA_FRAMES + 8, // with names in angle brackets at both ends
    // Room is counted in frames, and what a stack or a name costs beyond that counts as this many of them.
    STACK_STORE_OVERHEAD = 24,
    STACK_STORE_ROOM = 1500000,
};

// What tells one stack from another. It has at least one frame, leaf first. The names may be NULL, and must outlive the
// store, as its own do.
struct stack_trace {
    const char *type, *thread;
    const struct frame *const *frames;
    size_t depth;
};

struct stored_stack;
struct stack_store;

// Each stack has a figure for each of `measures`. `by_library` is as the label of frames_row_key. NULL when memory runs
// out.
struct stack_store *stack_store_new(size_t measures, size_t room, bool by_library);
void stack_store_free(struct stack_store *store);

// The store's own copies. With no room, a name is STACK_STORE_OTHER, and so is a frame.
const char *stack_store_name(struct stack_store *store, const char *name);
const struct frame *stack_store_frame(struct stack_store *store, struct place place, enum frame_role role);

// The result lives as long as the store.
struct stored_stack *stack_store_find(struct stack_store *store, struct stack_trace trace);
// The stack that keeps only this one's running method and the frame that is charged.
struct stored_stack *stack_store_shortened(struct stack_store *store, const struct stored_stack *stack);
struct stored_stack *stack_store_other(const struct stack_store *store);
void stored_stack_charge(struct stored_stack *stack, size_t measure, struct figure figure);

// Whether any stack has lost detail.
bool stack_store_is_crowded(const struct stack_store *store);
// The oldest stack after this one, or after NULL the first. NULL at the end.
const struct stored_stack *stack_store_next(const struct stack_store *store, const struct stored_stack *stack);
struct stack_trace stored_stack_trace(const struct stored_stack *stack);
struct figure stored_stack_figure(const struct stored_stack *stack, size_t measure);
// Copies the frames' places, and returns their number.
size_t stored_stack_places(const struct stored_stack *stack, struct place places[STACK_STORE_MOST_DEPTH]);

// What a key points to.
struct stack_key_parts {
    struct place frames[STACK_STORE_MOST_DEPTH];
    char label[PACKAGES_LABEL_SIZE];
};

struct table_key stack_store_key(const struct stack_store *store, const struct stored_stack *stack,
                                 struct stack_key_parts *parts);

// Adds a row for each stack that has been charged, and lists the user's methods among the snapshot's known locations.
// False when memory runs out.
bool stack_store_copy(const struct stack_store *store, struct measure_table *table, struct snapshot *snapshot);

#endif
