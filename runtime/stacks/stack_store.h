// The stacks that CPU time and counters were charged to, in bounded memory. Nothing here locks.
#ifndef JTALLY_RUNTIME_STACKS_STACK_STORE_H
#define JTALLY_RUNTIME_STACKS_STACK_STORE_H

#include "runtime/base/packages.h"
#include "runtime/cpu/cpu_table.h"
#include "runtime/model/snapshot.h"

enum {
    CPU_STACKS_MOST_DEPTH = 1100,
    // Room is counted in frames, and what a stack or a name costs beyond that counts as this many of them.
    CPU_STACKS_OVERHEAD = 24,
    CPU_STACKS_ROOM = 1500000,
};

enum cpu_frame_role {
    CPU_FRAME_LIBRARY,
    CPU_FRAME_CHARGED, // the user's code, or a location that takes its own time. The nearest is charged.
    CPU_FRAME_DETAIL,  // says more about the frame after it, as a stub's name does
};

struct cpu_frame {
    struct place place;
    enum cpu_frame_role role;
};

struct cpu_stack;
struct cpu_stacks;

// Each stack has a figure for each of `measures`. With `by_library`, a stack of library code alone is charged to its
// library and not to its leaf. NULL when memory runs out.
struct cpu_stacks *cpu_stacks_new(size_t measures, size_t room, bool by_library);
void cpu_stacks_free(struct cpu_stacks *stacks);

// The store's own copy. With no room for it, the frame of CPU_OTHER_STACKS.
const struct cpu_frame *cpu_stacks_frame(struct cpu_stacks *stacks, struct place place, enum cpu_frame_role role);

// `frames` has at least one, leaf first. `thread` may be NULL, and must outlive the store. With a third of the room
// left, a new stack is shortened. With none, it becomes CPU_OTHER_STACKS. So no figure is ever dropped.
struct cpu_stack *cpu_stacks_find(struct cpu_stacks *stacks, const char *thread, const struct cpu_frame *const *frames,
                                  size_t depth);

// The stack that keeps only this one's running method and the frame that is charged.
struct cpu_stack *cpu_stacks_shortened(struct cpu_stacks *stacks, const struct cpu_stack *stack);
struct cpu_stack *cpu_stacks_other(const struct cpu_stacks *stacks);

void cpu_stack_charge(struct cpu_stack *stack, size_t measure, struct figure figure);

// What a key points to.
struct cpu_key_parts {
    struct place frames[CPU_STACKS_MOST_DEPTH];
    char label[PACKAGES_LABEL_SIZE];
};

struct table_key cpu_stacks_key(const struct cpu_stacks *stacks, const struct cpu_stack *stack,
                                struct cpu_key_parts *parts);

// Lists the user's methods among the snapshot's known locations. False when memory runs out.
bool cpu_stacks_list_methods(const struct cpu_stacks *stacks, struct snapshot *into);

// Adds a row for each stack that has been charged. False when memory runs out.
bool cpu_stacks_copy(const struct cpu_stacks *stacks, struct measure_table *into);

#endif
