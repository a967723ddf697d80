#include "agent/collectors/waiting/running_samples.h"

#include "agent/clock/cpu_sampler.h"
#include "agent/frames/sample_queue.h"
#include "agent/jvm/java_threads.h"
#include "agent/jvm/walk/peek.h"

#include <stdatomic.h>

enum {
    QUEUE_BYTES = 256 << 10
};

static struct sample_queue *queue;
static struct method_numbers *numbers;
static atomic_bool wanted[JAVA_THREADS_MOST];

// Never inlined, because the record must not be on a stack that has no room for it. If the queue is full, the sample
// is asked for again.
__attribute__((noinline)) static void capture(const struct thread_identity *thread, lock_set held,
                                              const void *context) {
    struct running_sample record;
    record.thread = thread->id;
    record.held = held;
    record.sample.state = WAIT_STATE_RUNNABLE;
    record.sample.in_operation = false;
    struct captured_stack *stack = &record.sample.stack;
    stack->depth = 0;
    record.sample.end = stack_walk(thread->vm_thread, context, captured_stack_add,
                                   &(struct stack_capture){.methods = numbers, .stack = stack})
                            .end;
    if (record.sample.end != STACK_FAILED)
        sample_queue_put(queue, &record,
                         offsetof(struct running_sample, sample.stack.frames) + stack->depth * sizeof *stack->frames);
}

static void on_sample(const struct thread_identity *thread, struct alarm_sample sample, const void *context) {
    const struct java_thread *known = java_threads_find(thread->id);
    if (sample.quantity != QUANTITY_TIME || !known || !stack_walk_has_room(thread->vm_thread, context))
        return;
    bool was_careful = stack_walk_avoid_faults(thread->vm_thread, context);
    lock_set held = contended_locks_held(vm_locks_is_held_by, thread->vm_thread);
    if (was_careful)
        peek_avoid_faults(false);
    if (atomic_exchange(&wanted[known->number], false) || held)
        capture(thread, held, context);
}

static const struct sampler_subscriber subscriber = {.sample = on_sample};

bool running_samples_open(JNIEnv *jni, const struct options *options, struct method_numbers *methods,
                          struct problem *problem) {
    numbers = methods;
    queue = sample_queue_new(QUEUE_BYTES);
    if (!queue)
        return problem_set(problem, "out of memory");
    return cpu_sampler_subscribe(jni, options, &subscriber, options->cpu_ns ? options->cpu_ns : options->wall_ns,
                                 problem);
}

void running_samples_close(void) {
    cpu_sampler_unsubscribe(&subscriber);
    sample_queue_free(queue);
    queue = NULL;
}

void running_samples_want(size_t number) {
    wanted[number] = true;
}

bool running_samples_next(struct running_sample *sample) {
    return sample_queue_take(queue, sample);
}
