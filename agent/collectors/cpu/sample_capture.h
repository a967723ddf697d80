// Turns each sample into a record, inside the signal handler, and queues it. So it does for unsampled amounts too.
#ifndef JTALLY_AGENT_COLLECTORS_CPU_SAMPLE_CAPTURE_H
#define JTALLY_AGENT_COLLECTORS_CPU_SAMPLE_CAPTURE_H

#include "agent/clock/cpu_sampler.h"
#include "agent/frames/captured_stack.h"
#include "agent/jvm/walk/stack_walk.h"

enum {
    SAMPLE_CAPTURE_NAME_BYTES = 16,
};

struct captured_sample {
    size_t quantity;
    int64_t amount;
    const char *thread; // as in its thread_identity
    pid_t thread_id;
    char system_name[SAMPLE_CAPTURE_NAME_BYTES]; // the kernel's name for the thread, where there is no frame
    bool was_sampled;
    enum unsampled_reason reason; // if it was not
    struct walk_result walk;      // if it was
    struct captured_stack stack;
};

// What did not fit in the queue, or on the handler's stack.
struct lost_samples {
    uint64_t count;
    uint64_t of[QUANTITIES_MOST];
};

extern const struct sampler_subscriber sample_capture_subscriber;

// The subscriber may be called between these two. False when memory runs out.
bool sample_capture_open(size_t queue_bytes);
void sample_capture_close(void);

// The rest are for one thread at a time.

// False if no record is ready.
bool sample_capture_next(struct captured_sample *sample);

// Since the last call.
struct lost_samples sample_capture_take_lost(void);

struct method_numbers *sample_capture_methods(void);

#endif
