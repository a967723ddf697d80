#include "agent/collectors/cpu/sample_capture.h"

#include "agent/frames/sample_queue.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static struct sample_queue *queue;
static struct method_numbers *methods;
static _Atomic uint64_t lost_count, lost_amounts[QUANTITIES_MOST];

// The frames are left as they are: most of them will never be used.
static void begin(struct captured_sample *record, const struct thread_identity *thread, size_t quantity,
                  int64_t amount) {
    memset(record, 0, offsetof(struct captured_sample, stack.frames));
    record->quantity = quantity;
    record->amount = amount;
    record->thread = thread->name;
    record->thread_id = thread->id;
}

static void lose(size_t quantity, int64_t amount, bool was_sampled) {
    lost_count += was_sampled && quantity == QUANTITY_TIME;
    lost_amounts[quantity] += (uint64_t)amount;
}

static void enqueue(const struct captured_sample *record) {
    size_t size = offsetof(struct captured_sample, stack.frames) + record->stack.depth * sizeof *record->stack.frames;
    if (!sample_queue_put(queue, record, size))
        lose(record->quantity, record->amount, record->was_sampled);
}

// Never inlined, because the record must not be on a stack that has no room for it.
__attribute__((noinline)) static void capture_stack(const struct thread_identity *thread, struct alarm_sample sample,
                                                    const void *context) {
    struct captured_sample record;
    begin(&record, thread, sample.quantity, sample.amount);
    record.was_sampled = true;
    record.walk = stack_walk(thread->vm_thread, context, captured_stack_add,
                             &(struct stack_capture){.methods = methods, .stack = &record.stack});
    if (sample.in_kernel)
        record.walk.leaf = STACK_IN_KERNEL;
    if (record.stack.depth == 0)
        prctl(PR_GET_NAME, record.system_name);
    enqueue(&record);
}

static void capture(const struct thread_identity *thread, struct alarm_sample sample, const void *context) {
    if (stack_walk_has_room(thread->vm_thread, context))
        capture_stack(thread, sample, context);
    else
        lose(sample.quantity, sample.amount, true);
}

static void read_system_name(pid_t thread, char name[SAMPLE_CAPTURE_NAME_BYTES]) {
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/self/task/%d/comm", thread);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    ssize_t length = read(file, name, SAMPLE_CAPTURE_NAME_BYTES);
    name[length > 0 ? length - 1 : 0] = '\0'; // in place of the line end
    close(file);
}

static void note_unsampled(const struct thread_identity *thread, enum unsampled_reason reason, size_t quantity,
                           int64_t amount) {
    struct captured_sample record;
    begin(&record, thread, quantity, amount);
    record.reason = reason;
    if (reason == UNSAMPLED_NOT_JAVA || reason == UNSAMPLED_NO_SIGNAL)
        read_system_name(thread->id, record.system_name);
    enqueue(&record);
}

const struct sampler_subscriber sample_capture_subscriber = {capture, note_unsampled};

bool sample_capture_open(size_t queue_bytes) {
    sample_capture_take_lost();
    queue = sample_queue_new(queue_bytes);
    methods = method_numbers_new();
    return queue && methods;
}

void sample_capture_close(void) {
    sample_queue_free(queue);
    method_numbers_free(methods);
    queue = NULL;
    methods = NULL;
}

bool sample_capture_next(struct captured_sample *sample) {
    return sample_queue_take(queue, sample);
}

struct lost_samples sample_capture_take_lost(void) {
    struct lost_samples lost = {.count = atomic_exchange(&lost_count, 0)};
    for (size_t i = 0; i < QUANTITIES_MOST; i++)
        lost.of[i] = atomic_exchange(&lost_amounts[i], 0);
    return lost;
}

struct method_numbers *sample_capture_methods(void) {
    return methods;
}
