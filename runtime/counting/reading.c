#include "runtime/counting/reading.h"

#include <stdlib.h>

struct counter_state {
    uint64_t key;
    int32_t stamp;
    struct totals totals;
};

// New chunks go in front of the old, so those from `chunks` on keep their order.
struct reading {
    const struct counter_table *table;
    const struct counter_chunk *chunks;
    uint32_t cell_count;
    struct totals *cells; // after the states
    struct counter_state states[];
};

static struct counter_state state_of(const struct counter *counter) {
    uint64_t objects = counter->objects;
    return (struct counter_state){counter->key, counter->stamp, {objects, counters_bytes(counter, objects)}};
}

struct reading *reading_take(const struct counter_table *table) {
    size_t count = 0;
    for (const struct counter_chunk *chunk = table->chunks; chunk; chunk = chunk->next)
        count += COUNTERS_PER_CHUNK;
    uint32_t cell_count = hot_slot_limit();
    struct reading *reading =
        malloc(sizeof *reading + count * sizeof *reading->states + cell_count * sizeof *reading->cells);
    if (!reading)
        return NULL;
    reading->cell_count = cell_count;
    reading->cells = (struct totals *)(reading->states + count);
    for (uint32_t slot = 0; slot < cell_count; slot++)
        reading->cells[slot] = hot_read(&table->cells[slot]);
    reading->table = table;
    reading->chunks = table->chunks;
    struct counter_state *state = reading->states;
    for (const struct counter_chunk *chunk = reading->chunks; chunk; chunk = chunk->next)
        for (size_t i = 0; i < COUNTERS_PER_CHUNK; i++)
            *state++ = state_of(&chunk->counters[i]);
    return reading;
}

// `counted` is NULL for what has lost its name.
static bool add_named(const struct counter_key *counted, struct totals gain, ledger_namer *namer,
                      struct snapshot *into) {
    if (!gain.objects)
        return true;
    if (counted && counted->caller == CALLER_METERED)
        gain.objects = 0;
    struct row_key key = {0};
    if (!counted || !namer(*counted, into, &key))
        key = (struct row_key){.type = LEDGER_FOLDED, .site = {LEDGER_FOLDED, 0}};
    return snapshot_add(into, &key, gain, NULL, 0);
}

static bool add_cell_gain(const struct reading *reading, uint32_t slot, ledger_namer *namer, struct snapshot *into) {
    struct totals before = slot < reading->cell_count ? reading->cells[slot] : (struct totals){0};
    struct totals now = hot_read(&reading->table->cells[slot]);
    if (now.objects == before.objects)
        return true;
    struct counter_key key = hot_key(slot);
    return add_named(hot_slots[slot].in_use ? &key : NULL, hot_gain(slot, before, now), namer, into);
}

static bool add_gain(const struct counter *counter, struct counter_state before, ledger_namer *namer,
                     struct snapshot *into) {
    struct counter_state now = state_of(counter);
    // When a class is unloaded its counters lose their names, and may then start again for other sites.
    bool retired = now.key == COUNTER_RETIRED;
    bool same = retired || (now.key == before.key && now.stamp == before.stamp);
    struct totals gain = same ? totals_less(now.totals, before.totals) : now.totals;
    struct counter_key key = counters_key(counter);
    return add_named(retired ? NULL : &key, gain, namer, into);
}

bool reading_add_gains(const struct reading *reading, ledger_namer *namer, struct snapshot *into) {
    const struct counter_state *before = NULL;
    bool whole = true;
    ledger_lock();
    for (const struct counter_chunk *chunk = reading->table->chunks; chunk; chunk = chunk->next) {
        if (chunk == reading->chunks)
            before = reading->states;
        for (size_t i = 0; i < COUNTERS_PER_CHUNK; i++)
            whole &= add_gain(&chunk->counters[i], before ? *before++ : (struct counter_state){0}, namer, into);
    }
    for (uint32_t slot = 0; slot < hot_slot_limit(); slot++)
        whole &= add_cell_gain(reading, slot, namer, into);
    ledger_unlock();
    return whole;
}
