// Sets the odds with which probes sample new objects, and queues the samples for the thread that follows them.
//
// A slot stands for a site, its caller and, for large arrays, a class of size. Its level is how often the odds were
// halved. A new slot takes every object, and a busy one is held to its part of a fixed number of objects a second.
#ifndef JTALLY_RUNTIME_SURVIVAL_OBJECT_SAMPLER_H
#define JTALLY_RUNTIME_SURVIVAL_OBJECT_SAMPLER_H

#include "runtime/counting/counters.h"
#include "runtime/stacks/stack_store.h"

enum {
    OBJECT_SAMPLER_SLOTS = 1 << 18,
    OBJECT_SAMPLER_ROOM = 1 << 15,    // for offers that have not been fetched
    OBJECT_SAMPLER_PER_SECOND = 8000, // over all slots, once their rates are known
    OBJECT_SAMPLER_CLOSED_LEVEL = 62,
};

// An object that a probe has taken.
struct pending_sample {
    void *handle;                     // a weak reference
    uintptr_t address;                // where it was then
    const struct stored_stack *stack; // or NULL
    uint64_t size;
    uint64_t time_ns;
    struct counter_key key;
    uint32_t slot;
    uint32_t pauses; // of the garbage collector, so far
    uint8_t level;
};

// Probes read this.
extern _Atomic uint8_t object_sampler_levels[OBJECT_SAMPLER_SLOTS];

// Starts with every object taken. False when memory runs out.
bool object_sampler_open(void);
// Stops the sampling. What was offered can still be fetched.
void object_sampler_close(void);
void object_sampler_release(void);

// For program threads. False if there is no room, and then the handle is still the caller's.
bool object_sampler_offer(const struct pending_sample *offer);
// Whether the next offer of this slot should bring its stack. Those cost more, and go chiefly to slots with survivors.
bool object_sampler_wants_stack(uint32_t slot);

// The rest are for one thread. The offers are valid until it fetches again.
size_t object_sampler_fetch(const struct pending_sample **offers);
uint64_t object_sampler_refused(void);
// Gives the slot a larger part, because one of its objects has outlived a collection.
void object_sampler_favour(uint32_t slot);
// Gives it a much larger one, because few of its objects last, and it takes many samples to find enough of those.
void object_sampler_press(uint32_t slot);
// Sets the levels from what was fetched in the `seconds` since the last call.
void object_sampler_adjust(double seconds);

#endif
