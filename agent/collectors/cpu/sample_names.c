#include "agent/collectors/cpu/sample_names.h"

#include "agent/base/context.h"
#include "agent/collectors/cpu/thread_kinds.h"
#include "agent/frames/code_names.h"
#include "agent/frames/current_stack.h"
#include "agent/frames/java_names.h"
#include "agent/origin/source_lines.h"
#include "classfile/instrument/policy.h"
#include "runtime/base/units.h"

#include <stdlib.h>

#define KERNEL "<kernel>"
#define OTHER_METHODS "<other methods>"
#define START_AND_END "<thread start and end>"

// A Java thread that uses more than this after its end has only detached, and lives on as a native one.
#define LONGEST_END_NS ((int64_t)UNITS_MILLISECOND)

enum method_kind {
    METHOD_NOT_YET_NAMED,
    METHOD_SHOWN,
    METHOD_HIDDEN, // the JDK made it for a lambda or a method handle, and Java's own stack traces leave it out too
    METHOD_PROBE,
};

struct named_method {
    enum method_kind kind;
    const struct cpu_frame *latest; // of a method that is shown
};

struct sample_names {
    const struct options *options;
    const struct method_numbers *numbers;
    struct cpu_stacks *stacks;
    pid_t first_service_thread;
    size_t depth;
    const struct cpu_frame *frames[CPU_STACKS_MOST_DEPTH];
    struct named_method methods[METHOD_NUMBERS_MOST];
};

struct sample_names *sample_names_new(const struct options *options, const struct method_numbers *methods,
                                      struct cpu_stacks *stacks, pid_t first_service_thread) {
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

static bool is_generated(struct bytes owner) {
    return java_names_is_lambda(owner) ||
           (bytes_start_with(owner, "java/lang/invoke/") &&
            (java_names_without_address(owner).length < owner.length || strstr((const char *)owner.data, "$Holder") ||
             strstr((const char *)owner.data, "/LambdaForm$")));
}

static struct named_method name_method(struct sample_names *names, const struct vm_method_name *raw) {
    struct member method = {.owner = bytes_of(raw->text)};
    method.name = bytes_of(raw->text + method.owner.length + 1);
    method.descriptor = bytes_of((const char *)method.name.data + method.name.length + 1);
    if (bytes_start_with(method.owner, REWRITE_PROBE_CLASS))
        return (struct named_method){METHOD_PROBE, NULL};
    if (is_generated(method.owner) ||
        (bytes_start_with(method.owner, "java/lang/invoke/MethodHandle") &&
         (bytes_start_with(method.name, "linkTo") || bytes_start_with(method.name, "invokeBasic"))))
        return (struct named_method){METHOD_HIDDEN, NULL};
    struct arena arena = {0};
    const char *name = java_names_method(&arena, names->options, &method);
    bool library = current_stack_is_library_by_name(names->options, method.owner, raw->of_jdk_loader);
    const struct cpu_frame *frame = cpu_stacks_frame(names->stacks, (struct place){name ? name : OTHER_METHODS, 0},
                                                     library ? CPU_FRAME_LIBRARY : CPU_FRAME_CHARGED);
    arena_release(&arena);
    return (struct named_method){METHOD_SHOWN, frame};
}

static void push(struct sample_names *names, const char *name, enum cpu_frame_role role) {
    names->frames[names->depth++] = cpu_stacks_frame(names->stacks, (struct place){name, 0}, role);
}

// Whatever a probe calls is jtally's work too.
static void push_java_frame(struct sample_names *names, struct captured_frame frame) {
    if (frame.method == METHOD_NUMBERS_NONE) {
        push(names, OTHER_METHODS, CPU_FRAME_LIBRARY);
        return;
    }
    struct named_method *method = &names->methods[frame.method];
    const struct vm_method_name *raw = method_numbers_name(names->numbers, frame.method);
    if (method->kind == METHOD_NOT_YET_NAMED)
        *method = name_method(names, raw);
    if (method->kind == METHOD_PROBE) {
        names->depth = 0;
        push(names, CPU_AGENT, CPU_FRAME_CHARGED);
    } else if (method->kind == METHOD_SHOWN) {
        uint16_t line = source_lines_translate_by_name(bytes_of(raw->text), frame.line);
        if (method->latest->place.line != line)
            method->latest = cpu_stacks_frame(names->stacks, (struct place){method->latest->place.method, line},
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
    push(names, name.text, strcmp(name.text, CPU_AGENT) == 0 ? CPU_FRAME_CHARGED : CPU_FRAME_DETAIL);
}

static void push_root(struct sample_names *names, const struct captured_sample *sample) {
    enum stack_end end = sample->walk.end;
    if (end == STACK_FAILED)
        push(names, CPU_FAILED, CPU_FRAME_CHARGED);
    else if (end == STACK_CUT || end == STACK_FROZEN)
        push(names, CPU_DEEPER, CPU_FRAME_LIBRARY);
    if (end == STACK_VIRTUAL || end == STACK_FROZEN)
        push(names, "<virtual thread>", CPU_FRAME_LIBRARY);
    if (end == STACK_WHOLE && (sample->depth == 0 || names->depth == 0))
        push(names, thread_kinds_is_ours(sample->system_name) ? CPU_AGENT : CPU_JVM, CPU_FRAME_CHARGED);
}

// Returns the thread's name, as long-lived as the stacks.
static const char *push_native_thread(struct sample_names *names, const struct captured_sample *sample) {
    bool is_early = jvm.release == 8 && sample->thread_id < names->first_service_thread;
    struct thread_kind kind = thread_kinds_find(sample->system_name, is_early);
    push(names, kind.label, CPU_FRAME_DETAIL);
    push(names, kind.location, CPU_FRAME_CHARGED);
    return names->frames[0]->place.method;
}

static const char *push_unsampled(struct sample_names *names, const struct captured_sample *sample) {
    bool is_ending = sample->reason == UNSAMPLED_NOT_JAVA && sample->thread && sample->amount < LONGEST_END_NS;
    if (sample->reason == UNSAMPLED_STARTING || is_ending) {
        push(names, START_AND_END, CPU_FRAME_DETAIL);
        push(names, CPU_JVM, CPU_FRAME_CHARGED);
    } else if (sample->reason == UNSAMPLED_NOT_JAVA || thread_kinds_is_ours(sample->system_name)) {
        return push_native_thread(names, sample);
    } else {
        if (sample->reason == UNSAMPLED_IN_KERNEL)
            push(names, KERNEL, CPU_FRAME_DETAIL);
        push(names, CPU_NOT_SAMPLED, CPU_FRAME_CHARGED);
    }
    return sample->thread;
}

struct cpu_stack *sample_names_stack(struct sample_names *names, const struct captured_sample *sample) {
    const char *thread = sample->thread;
    names->depth = 0;
    if (sample->was_sampled) {
        push_leaf(names, sample->walk);
        for (size_t i = 0; i < sample->depth; i++)
            push_java_frame(names, sample->frames[i]);
        push_root(names, sample);
    } else {
        thread = push_unsampled(names, sample);
    }
    return cpu_stacks_find(names->stacks, names->options->threads ? thread : NULL, names->frames, names->depth);
}

struct cpu_stack *sample_names_location(struct sample_names *names, const char *location, const char *detail) {
    names->depth = 0;
    if (detail)
        push(names, detail, CPU_FRAME_DETAIL);
    push(names, location, CPU_FRAME_CHARGED);
    return cpu_stacks_find(names->stacks, NULL, names->frames, names->depth);
}
