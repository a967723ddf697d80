// The sampled stacks of a run, in bounded memory. One thread at a time may add, and any may copy meanwhile.
#ifndef JTALLY_RUNTIME_SAMPLING_SAMPLES_H
#define JTALLY_RUNTIME_SAMPLING_SAMPLES_H

#include "runtime/model/snapshot.h"

// The root of a stack that was cut short.
#define SAMPLES_DEEPER "<deeper frames>"

enum {
    SAMPLES_MOST_DEPTH = 1024,
    // Room is counted in frames, and a stack's or a name's own overhead counts as SAMPLES_OVERHEAD of them.
    SAMPLES_OVERHEAD = 12,
    SAMPLES_ROOM = 1500000,
};

struct sample {
    const char *type, *thread;   // from samples_name; `thread` may be NULL
    const struct place **frames; // from samples_place, leaf first
    size_t depth;
    size_t caller; // the index of the nearest frame outside library code, or `depth`
    bool cut;      // the real stack is deeper
    uint64_t size; // of the object
};

struct samples;
struct sampled_stack;

// With a third of `room` left, new stacks are cut at their caller. With none, they are dropped.
struct samples *samples_new(uint64_t interval, size_t room);
void samples_free(struct samples *samples);

// The store's own copies, or NULL if there is no room.
const char *samples_name(struct samples *samples, const char *name);
const struct place *samples_place(struct samples *samples, struct place place);

// The stack that it has added to, which lives as long as the store; or NULL if there is no room.
const struct sampled_stack *samples_add(struct samples *samples, const struct sample *sample);
// Copies a stack's frames, of which there are at most SAMPLES_MOST_DEPTH + 1, and returns their number.
size_t samples_frames(const struct sampled_stack *stack, struct place *frames);

// Adds the stacks to a snapshot that holds its rows already. False when memory runs out.
bool samples_copy(const struct samples *samples, struct snapshot *into);

// The bytes that one sample of an object of this size stands for.
double samples_weight(double size, uint64_t interval);

#endif
