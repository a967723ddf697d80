#include "agent/collectors/cpu/sample_names.h"

#include "agent/base/context.h"
#include "agent/collectors/cpu/thread_kinds.h"
#include "agent/frames/code_names.h"
#include "agent/frames/frame_roles.h"
#include "agent/frames/java_names.h"
#include "agent/origin/source_lines.h"
#include "runtime/base/units.h"
#include "runtime/cpu/cpu_table.h"

#include <stdlib.h>

#define KERNEL "<kernel>"
#define OTHER_METHODS "<other methods>"
#define START_AND_END "<thread start and end>"

// A Java thread that uses more than this after its end has only detached, and lives on as a native one.
#define LONGEST_END_NS ((int64_t)UNITS_MILLISECOND)

struct named_method {
    enum frame_role role;
    const struct frame *latest; // NULL for a method that is not shown
};

struct sample_names {
    const struct options *options;
    struct method_numbers *numbers;
    struct stack_store *stacks;
    pid_t first_service_thread;
    size_t depth;
    const struct frame *frames[STACK_STORE_MOST_DEPTH];
    struct named_method methods[METHOD_NUMBERS_MOST];
};

struct sample_names *sample_names_new(const struct options *options, struct method_numbers *methods,
                                      struct stack_store *stacks, pid_t first_service_thread) {
    struct sample_names *names = calloc(1, sizeof *names);
    if (names) {
        names->options = options;
        names->numbers = methods;
        names->stacks = stacks;
        names->first_service_thread = first_service_thread;
    }
    return names;
}

void sample_names_free(struct sample_names *names) {
    free(names);
}

static struct named_method name_method(struct sample_names *names, const struct vm_method_name *raw) {
    struct member method = method_numbers_member(raw);
    enum frame_role role =
        frame_roles_of(names->options, &method, (struct class_source){.is_foreign_loader = !raw->of_jdk_loader});
    if (role == FRAME_AGENT || role == FRAME_GENERATED || role == FRAME_LAMBDA || role == FRAME_LIBRARY_LAMBDA)
        return (struct named_method){role, NULL};
    struct arena arena = {0};
    const char *name = java_names_method(&arena, names->options, &method);
    const struct frame *frame = stack_store_frame(names->stacks, (struct place){name ? name : OTHER_METHODS, 0}, role);
    arena_release(&arena);
    return (struct named_method){role, frame};
}

static void push(struct sample_names *names, const char *name, enum frame_role role) {
    names->frames[names->depth++] = stack_store_frame(names->stacks, (struct place){name, 0}, role);
}

// Whatever a probe calls is jtally's work too.
static void push_java_frame(struct sample_names *names, struct captured_frame frame) {
    if (frame.method == METHOD_NUMBERS_NONE) {
        push(names, frame.line == CAPTURED_STACK_GAP ? STACK_STORE_DEEPER : OTHER_METHODS, FRAME_LIBRARY);
        return;
    }
    struct named_method *method = &names->methods[frame.method];
    const struct vm_method_name *raw = method_numbers_name(names->numbers, frame.method);
    if (method->role == FRAME_UNKNOWN) {
        *method = name_method(names, raw);
        method_numbers_set_role(names->numbers, frame.method, method->role);
    }
    if (method->role == FRAME_AGENT) {
        names->depth = 0;
        push(names, CPU_AGENT, FRAME_AGENT);
    } else if (method->latest) {
        uint16_t line = source_lines_translate_by_name(bytes_of(raw->text), frame.line);
        if (method->latest->place.line != line)
            method->latest = stack_store_frame(names->stacks, (struct place){method->latest->place.method, line},
                                               method->latest->role);
        names->frames[names->depth++] = method->latest;
    }
}

static void push_leaf(struct sample_names *names, struct walk_result walk) {
    if (walk.leaf == STACK_IN_JAVA)
        return;
    struct code_name name = walk.leaf == STACK_IN_KERNEL ? (struct code_name){KERNEL}
                            : walk.leaf == STACK_IN_STUB ? code_names_of_stub(walk.pc)
                                                         : code_names_of_library(walk.pc);
    push(names, name.text, strcmp(name.text, CPU_AGENT) == 0 ? FRAME_AGENT : FRAME_DETAIL);
}

static void push_root(struct sample_names *names, const struct captured_sample *sample) {
    enum stack_end end = sample->walk.end;
    if (end == STACK_FAILED)
        push(names, CPU_FAILED, FRAME_PROGRAM);
    else if (end == STACK_CUT || end == STACK_FROZEN)
        push(names, STACK_STORE_DEEPER, FRAME_LIBRARY);
    if (end == STACK_VIRTUAL || end == STACK_FROZEN)
        push(names, "<virtual thread>", FRAME_LIBRARY);
    if (end == STACK_WHOLE && (sample->stack.depth == 0 || names->depth == 0))
        push(names, thread_kinds_is_ours(sample->system_name) ? CPU_AGENT : CPU_JVM, FRAME_PROGRAM);
}

// Returns the thread's name, as long-lived as the stacks.
static const char *push_native_thread(struct sample_names *names, const struct captured_sample *sample) {
    bool is_early = jvm.release == 8 && sample->thread_id < names->first_service_thread;
    struct thread_kind kind = thread_kinds_find(sample->system_name, is_early);
    push(names, kind.label, FRAME_DETAIL);
    push(names, kind.location, FRAME_PROGRAM);
    return names->frames[0]->place.method;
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
    names->depth = 0;
    if (sample->was_sampled) {
        push_leaf(names, sample->walk);
        for (size_t i = 0; i < sample->stack.depth; i++)
            push_java_frame(names, sample->stack.frames[i]);
        push_root(names, sample);
    } else {
        thread = push_unsampled(names, sample);
    }
    return stack_store_find(names->stacks, (struct stack_trace){NULL, names->options->threads ? thread : NULL,
                                                                names->frames, names->depth});
}

struct stored_stack *sample_names_location(struct sample_names *names, const char *location, const char *detail) {
    names->depth = 0;
    if (detail)
        push(names, detail, FRAME_DETAIL);
    push(names, location, FRAME_PROGRAM);
    return stack_store_find(names->stacks, (struct stack_trace){.frames = names->frames, .depth = names->depth});
}
