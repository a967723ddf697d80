// The queue is a ring of words. A writer claims its words by moving `end`, fills them, and then writes the record's
// size into the first, which until then is zero. The reader zeroes all that it has read.
#include "agent/frames/sample_queue.h"

#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define WORD sizeof(uint64_t)

struct sample_queue {
    size_t capacity;             // in words
    _Atomic uint64_t start, end; // these only grow
    _Atomic uint64_t words[];
};

struct sample_queue *sample_queue_new(size_t size) {
    struct sample_queue *queue = calloc(1, sizeof *queue + size);
    if (queue)
        queue->capacity = size / WORD;
    return queue;
}

void sample_queue_free(struct sample_queue *queue) {
    free(queue);
}

static _Atomic uint64_t *word_at(struct sample_queue *queue, uint64_t position) {
    return &queue->words[position & (queue->capacity - 1)];
}

static size_t words_for(size_t size) {
    return 1 + (size + WORD - 1) / WORD;
}

static size_t part_at(size_t size, size_t done) {
    return size - done < WORD ? size - done : WORD;
}

bool sample_queue_put(struct sample_queue *queue, const void *record, size_t size) {
    uint64_t first = queue->end;
    do {
        if (first + words_for(size) > queue->start + queue->capacity)
            return false;
    } while (!atomic_compare_exchange_weak(&queue->end, &first, first + words_for(size)));
    for (size_t done = 0; done < size; done += WORD) {
        uint64_t word = 0;
        memcpy(&word, (const char *)record + done, part_at(size, done));
        atomic_store_explicit(word_at(queue, first + 1 + done / WORD), word, memory_order_relaxed);
    }
    *word_at(queue, first) = size;
    return true;
}

bool sample_queue_take(struct sample_queue *queue, void *record) {
    uint64_t first = queue->start;
    size_t size = *word_at(queue, first);
    if (size == 0)
        return false;
    for (size_t done = 0; done < size; done += WORD) {
        uint64_t word = atomic_load_explicit(word_at(queue, first + 1 + done / WORD), memory_order_relaxed);
        memcpy((char *)record + done, &word, part_at(size, done));
    }
    for (size_t i = 0; i < words_for(size); i++)
        atomic_store_explicit(word_at(queue, first + i), 0, memory_order_relaxed);
    queue->start = first + words_for(size);
    return true;
}
