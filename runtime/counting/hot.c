#include "runtime/counting/hot.h"

#include "runtime/counting/marks.h"

#include <pthread.h>

struct hot_slot hot_slots[COUNTERS_CELLS];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint16_t slot_at[1 << HOT_ENTRY_BITS]; // one more than the slot; 0 for a free entry
static uint16_t released[COUNTERS_CELLS];
static _Atomic size_t released_count;
static _Atomic uint32_t slot_limit;

bool hot_is_due(const struct counter *counter) {
    uint64_t objects = atomic_load_explicit(&counter->objects, memory_order_relaxed);
    bool has_room = released_count || slot_limit < HOT_SLOTS_AT_FIRST_ASKING || objects > HOT_DUE_AT;
    return !counter->histogram && objects % HOT_DUE_EVERY == HOT_DUE_AT && has_room;
}

uint32_t hot_entry_index(struct counter_key key) {
    return (key.site * HOT_SITE_SPREAD + (uint32_t)key.stamp + key.caller) % (1 << HOT_ENTRY_BITS);
}

uint64_t hot_entry_key(struct counter_key key) {
    return (uint64_t)key.caller << HOT_CALLER_SHIFT | ((key.site >> HOT_ENTRY_BITS) + 1) << HOT_SITE_SHIFT |
           (uint32_t)(key.stamp != 0) << HOT_TYPED_SHIFT;
}

void hot_promote(struct counter_key key, uint32_t shape, hot_publisher *publish, void *context) {
    uint32_t index = hot_entry_index(key);
    if (pthread_mutex_trylock(&lock) != 0)
        return;
    if (!slot_at[index] && (released_count || slot_limit < HOT_SLOTS)) {
        uint32_t slot = released_count ? released[--released_count] : slot_limit++;
        struct hot_slot *hot = &hot_slots[slot];
        hot->shape = shape;
        hot->stamp = key.stamp;
        hot->site = key.site;
        hot->caller = key.caller;
        atomic_store(&hot->in_use, true);
        slot_at[index] = (uint16_t)(slot + 1);
        marks_add_slot(slot, key.site);
        publish(context, (1 << HOT_ENTRY_BITS) + slot, (uint64_t)(uint32_t)key.stamp << 32 | shape);
        // A probe reaches that word through the entry, so on any processor it sees the word if it sees the entry.
        atomic_thread_fence(memory_order_seq_cst);
        publish(context, index, hot_entry_key(key) | slot * sizeof(struct counter_cell));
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

static bool has_entry(uint32_t slot) {
    return slot_at[hot_entry_index(hot_key(slot))] == slot + 1;
}

static void withdraw(hot_filter *is_chosen, hot_publisher *publish, void *context) {
    for (uint32_t slot = 0; slot < slot_limit; slot++) {
        if (has_entry(slot) && is_chosen(slot)) {
            uint32_t index = hot_entry_index(hot_key(slot));
            publish(context, index, 0);
            slot_at[index] = 0;
        }
    }
}

bool hot_withdraw(hot_filter *is_chosen, hot_publisher *publish, void *context) {
    if (pthread_mutex_trylock(&lock) != 0)
        return false;
    withdraw(is_chosen, publish, context);
    pthread_mutex_unlock(&lock);
    return true;
}

static void release(uint32_t slot) {
    marks_remove_slot(slot, hot_slots[slot].site);
    atomic_store(&hot_slots[slot].in_use, false);
    hot_slots[slot].row = NULL;
    released[released_count++] = (uint16_t)slot;
}

bool hot_release(hot_filter *is_chosen) {
    if (pthread_mutex_trylock(&lock) != 0)
        return false;
    bool all = true;
    for (uint32_t slot = 0; slot < slot_limit; slot++) {
        if (!hot_slots[slot].in_use || !is_chosen(slot))
            continue;
        if (has_entry(slot))
            all = false;
        else
            release(slot);
    }
    pthread_mutex_unlock(&lock);
    return all;
}

static bool counts_arrays(uint32_t slot) {
    return counters_is_array(hot_slots[slot].shape);
}

void hot_withdraw_arrays(hot_publisher *publish, void *context) {
    pthread_mutex_lock(&lock);
    withdraw(counts_arrays, publish, context);
    pthread_mutex_unlock(&lock);
}
