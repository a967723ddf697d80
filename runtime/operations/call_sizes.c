#include "runtime/operations/call_sizes.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    SLOT_BITS = 11,
    SLOTS = 1 << SLOT_BITS,
    // A rounded amount keeps this many leading bits, and stands for the largest of those that share them.
    KEPT_BITS = 8,
    STEPS = 1 << (KEPT_BITS - 1), // from one power of two to the next
    BUCKETS = (64 - KEPT_BITS + 2) * STEPS,
};
_Static_assert((int)SLOTS > (int)CALL_SIZES_EXACT, "a search ends at an empty slot");

struct exact_size {
    _Atomic uint64_t key; // the bytes plus one, or 0 while the slot is empty
    _Atomic uint64_t calls;
};

// Most of it is never touched, and so takes no memory.
struct call_sizes {
    _Atomic uint64_t nested_calls, rounded_bytes, maximum;
    _Atomic uint32_t slots_taken;
    struct exact_size exact[SLOTS];
    _Atomic uint64_t rounded[BUCKETS];
};

struct call_sizes *call_sizes_new(void) {
    return calloc(1, sizeof(struct call_sizes));
}

void call_sizes_clear(struct call_sizes *sizes) {
    memset(sizes, 0, sizeof *sizes);
}

static bool reserve_slot(struct call_sizes *sizes) {
    uint32_t taken = sizes->slots_taken;
    while (taken < CALL_SIZES_EXACT)
        if (atomic_compare_exchange_weak(&sizes->slots_taken, &taken, taken + 1))
            return true;
    return false;
}

// NULL if the amount is new and there is no room for it.
static struct exact_size *slot_of(struct call_sizes *sizes, uint64_t bytes) {
    uint64_t key = bytes + 1;
    for (uint64_t i = key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SLOT_BITS);; i++) {
        struct exact_size *slot = &sizes->exact[i % SLOTS];
        uint64_t found = slot->key;
        if (!found && !reserve_slot(sizes))
            return NULL;
        if (!found && atomic_compare_exchange_strong(&slot->key, &found, key))
            return slot;
        if (found == key)
            return slot;
    }
}

static size_t bucket_of(uint64_t bytes) {
    size_t dropped_bits = bytes >> KEPT_BITS ? (size_t)(64 - KEPT_BITS - __builtin_clzll(bytes)) : 0;
    return dropped_bits * STEPS + (bytes >> dropped_bits);
}

static uint64_t top_of(size_t bucket) {
    if (bucket >> KEPT_BITS == 0)
        return bucket;
    size_t dropped_bits = bucket / STEPS - 1;
    return ((uint64_t)(bucket % STEPS + STEPS + 1) << dropped_bits) - 1;
}

void call_sizes_add(struct call_sizes *sizes, uint64_t bytes) {
    uint64_t maximum = sizes->maximum;
    while (bytes > maximum && !atomic_compare_exchange_weak(&sizes->maximum, &maximum, bytes)) {
    }
    struct exact_size *slot = slot_of(sizes, bytes);
    if (slot) {
        slot->calls++;
    } else {
        sizes->rounded[bucket_of(bytes)]++;
        sizes->rounded_bytes += bytes;
    }
}

void call_sizes_add_nested(struct call_sizes *sizes) {
    sizes->nested_calls++;
}

struct call_totals call_sizes_read(const struct call_sizes *sizes,
                                   void (*visit)(uint64_t bytes, uint64_t calls, void *context), void *context) {
    struct call_totals totals = {.nested_calls = sizes->nested_calls, .bytes = sizes->rounded_bytes};
    for (size_t bucket = 0; sizes->slots_taken == CALL_SIZES_EXACT && bucket < BUCKETS; bucket++) {
        uint64_t calls = sizes->rounded[bucket];
        totals.rounded_calls += calls;
        if (calls)
            visit(top_of(bucket), calls, context);
    }
    totals.outermost_calls = totals.rounded_calls;
    for (const struct exact_size *slot = sizes->exact; slot < sizes->exact + SLOTS; slot++) {
        uint64_t calls = slot->calls;
        if (!calls)
            continue;
        totals.outermost_calls += calls;
        totals.bytes += calls * (slot->key - 1);
        visit(slot->key - 1, calls, context);
    }
    totals.maximum = sizes->maximum;
    return totals;
}
