// Carries records from signal handlers, on any number of threads, to one reader. A writer never waits or allocates.
#ifndef JTALLY_AGENT_FRAMES_SAMPLE_QUEUE_H
#define JTALLY_AGENT_FRAMES_SAMPLE_QUEUE_H

#include <stdbool.h>
#include <stddef.h>

struct sample_queue;

// `size` is in bytes, and a power of two. NULL when memory runs out.
struct sample_queue *sample_queue_new(size_t size);
void sample_queue_free(struct sample_queue *queue);

// False if the queue is full.
bool sample_queue_put(struct sample_queue *queue, const void *record, size_t size);

// Moves the oldest record to `record`, which must have room for the largest. False if none is ready.
bool sample_queue_take(struct sample_queue *queue, void *record);

#endif
