#include "agent/collectors/cpu/sample_names.h"

#include "agent/base/context.h"
#include "agent/collectors/cpu/thread_kinds.h"
#include "agent/frames/code_names.h"
#include "agent/frames/stack_names.h"
#include "runtime/base/units.h"
#include "runtime/cpu/cpu_table.h"

#include <stdlib.h>

#define KERNEL "<kernel>"
#define START_AND_END "<thread start and end>"

// A Java thread that uses more than this after its end has only detached, and lives on as a native one.
#define LONGEST_END_NS ((int64_t)UNITS_MILLISECOND)

struct sample_names {
    pid_t first_service_thread;
    struct stack_names stack;
};

struct sample_names *sample_names_new(const struct options *options, struct method_numbers *methods,
                                      struct stack_store *stacks, pid_t first_service_thread) {
    struct sample_names *names = calloc(1, sizeof *names);
    if (names) {
        names->stack.options = options;
        names->stack.numbers = methods;
        names->stack.stacks = stacks;
        names->first_service_thread = first_service_thread;
    }
    return names;
}

void sample_names_free(struct sample_names *names) {
    free(names);
}

static void push(struct sample_names *names, const char *name, enum frame_role role) {
    stack_names_push(&names->stack, name, role);
}

static void push_leaf(struct sample_names *names, struct walk_result walk) {
    if (walk.leaf == STACK_IN_JAVA)
        return;
    struct code_name name = walk.leaf == STACK_IN_KERNEL ? (struct code_name){KERNEL}
                            : walk.leaf == STACK_IN_STUB ? code_names_of_stub(walk.pc)
                                                         : code_names_of_library(walk.pc);
    push(names, name.text, strcmp(name.text, CPU_AGENT) == 0 ? FRAME_AGENT : FRAME_DETAIL);
}

static void push_sampled(struct sample_names *names, const struct captured_sample *sample) {
    push_leaf(names, sample->walk);
    stack_names_push_captured(&names->stack, &sample->stack, sample->walk.end);
    if (sample->walk.end == STACK_WHOLE && (sample->stack.depth == 0 || names->stack.depth == 0))
        push(names, thread_kinds_is_ours(sample->system_name) ? CPU_AGENT : CPU_JVM, FRAME_PROGRAM);
}

// Returns the thread's name, as long-lived as the stacks.
static const char *push_native_thread(struct sample_names *names, const struct captured_sample *sample) {
    bool is_early = jvm.release == 8 && sample->thread_id < names->first_service_thread;
    struct thread_kind kind = thread_kinds_find(sample->system_name, is_early);
    push(names, kind.label, FRAME_DETAIL);
    push(names, kind.location, FRAME_PROGRAM);
    return names->stack.frames[0]->place.method;
}

static const char *push_unsampled(struct sample_names *names, const struct captured_sample *sample) {
    bool is_ending = sample->reason == UNSAMPLED_NOT_JAVA && sample->thread && sample->amount < LONGEST_END_NS;
    if (sample->reason == UNSAMPLED_UNSEEN) {
        push(names, "<threads too short to see>", FRAME_DETAIL);
        push(names, CPU_NATIVE_THREADS, FRAME_PROGRAM);
    } else if (sample->reason == UNSAMPLED_STARTING || is_ending) {
        push(names, START_AND_END, FRAME_DETAIL);
        push(names, CPU_JVM, FRAME_PROGRAM);
    } else if (sample->reason == UNSAMPLED_NOT_JAVA || thread_kinds_is_ours(sample->system_name)) {
        return push_native_thread(names, sample);
    } else {
        if (sample->reason == UNSAMPLED_IN_KERNEL)
            push(names, KERNEL, FRAME_DETAIL);
        push(names, CPU_NOT_SAMPLED, FRAME_PROGRAM);
    }
    return sample->thread;
}

struct stored_stack *sample_names_stack(struct sample_names *names, const struct captured_sample *sample) {
    const char *thread = sample->thread;
    names->stack.depth = 0;
    if (sample->was_sampled)
        push_sampled(names, sample);
    else
        thread = push_unsampled(names, sample);
    return stack_store_find(names->stack.stacks,
                            (struct stack_trace){NULL, names->stack.options->threads ? thread : NULL,
                                                 names->stack.frames, names->stack.depth});
}

struct stored_stack *sample_names_location(struct sample_names *names, const char *location, const char *detail) {
    names->stack.depth = 0;
    if (detail)
        push(names, detail, FRAME_DETAIL);
    push(names, location, FRAME_PROGRAM);
    return stack_store_find(names->stack.stacks,
                            (struct stack_trace){.frames = names->stack.frames, .depth = names->stack.depth});
}
