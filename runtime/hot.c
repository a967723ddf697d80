#include "runtime/hot.h"

#include <pthread.h>

_Static_assert(sizeof(struct hot_slot) == 32, "JTally.java has this size too");

// Early enough that C2, which waits for thousands of calls, finds the entry there. A pair that is refused asks again.
enum {
    DUE_AT = 128,
    DUE_EVERY = 1 << 16
};

struct hot_slot hot_slots[COUNTERS_CELLS];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint16_t slot_at[1 << HOT_ENTRY_BITS]; // one more than the slot; 0 for a free entry
static uint16_t released[COUNTERS_CELLS];
static size_t released_count;
static _Atomic uint32_t slot_limit;

bool hot_is_due(const struct counter *counter) {
    return !counter->histogram && atomic_load_explicit(&counter->objects, memory_order_relaxed) % DUE_EVERY == DUE_AT;
}

static uint32_t entry_index(struct counter_key key) {
    return counters_hash(key) >> (32 - HOT_ENTRY_BITS);
}

void hot_promote(struct counter_key key, uint32_t shape, hot_publisher *publish, void *context) {
    uint32_t index = entry_index(key);
    if (pthread_mutex_trylock(&lock) != 0)
        return;
    if (!slot_at[index] && (released_count || slot_limit < COUNTERS_CELLS)) {
        uint32_t slot = released_count ? released[--released_count] : slot_limit++;
        struct hot_slot *hot = &hot_slots[slot];
        hot->shape = shape;
        hot->stamp = key.stamp;
        hot->site = key.site;
        hot->caller = key.caller;
        atomic_store(&hot->in_use, true);
        slot_at[index] = (uint16_t)(slot + 1);
        // A probe reaches the fields above through the entry, so on any processor it sees them if it sees that.
        atomic_thread_fence(memory_order_seq_cst);
        publish(context, index, ((uint64_t)key.caller << COUNTERS_SITE_BITS | key.site) << COUNTERS_CELL_BITS | slot);
    }
    pthread_mutex_unlock(&lock);
}

uint32_t hot_slot_limit(void) {
    return slot_limit;
}

struct counter_key hot_key(uint32_t slot) {
    return (struct counter_key){hot_slots[slot].site, hot_slots[slot].caller, hot_slots[slot].stamp};
}

struct totals hot_read(const struct counter_cell *cell) {
    return (struct totals){atomic_load_explicit(&cell->objects, memory_order_relaxed),
                           atomic_load_explicit(&cell->bytes, memory_order_relaxed)};
}

struct totals hot_gain(uint32_t slot, struct totals before, struct totals now) {
    uint32_t shape = hot_slots[slot].shape;
    uint64_t objects = now.objects - before.objects;
    return (struct totals){objects,
                           counters_is_array(shape) ? now.bytes - before.bytes : objects * counters_size(shape, 0)};
}

static void withdraw(uint32_t slot, hot_publisher *publish, void *context) {
    uint32_t index = entry_index(hot_key(slot));
    if (slot_at[index] == slot + 1) {
        publish(context, index, 0);
        slot_at[index] = 0;
    }
}

void hot_release(uint32_t slot, hot_publisher *publish, void *context) {
    pthread_mutex_lock(&lock);
    withdraw(slot, publish, context);
    atomic_store(&hot_slots[slot].in_use, false);
    hot_slots[slot].row = NULL;
    released[released_count++] = (uint16_t)slot;
    pthread_mutex_unlock(&lock);
}

void hot_withdraw_arrays(hot_publisher *publish, void *context) {
    pthread_mutex_lock(&lock);
    for (uint32_t slot = 0; slot < slot_limit; slot++)
        if (hot_slots[slot].in_use && counters_is_array(hot_slots[slot].shape))
            withdraw(slot, publish, context);
    pthread_mutex_unlock(&lock);
}
