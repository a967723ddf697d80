#include "runtime/reading.h"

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
    struct reading *reading = malloc(sizeof *reading + count * sizeof *reading->states);
    if (!reading)
        return NULL;
    reading->table = table;
    reading->chunks = table->chunks;
    struct counter_state *state = reading->states;
    for (const struct counter_chunk *chunk = reading->chunks; chunk; chunk = chunk->next)
        for (size_t i = 0; i < COUNTERS_PER_CHUNK; i++)
            *state++ = state_of(&chunk->counters[i]);
    return reading;
}

static bool add_gain(const struct counter *counter, struct counter_state before, ledger_namer *namer,
                     struct snapshot *into) {
    struct counter_state now = state_of(counter);
    // When a class is unloaded its counters lose their names, and may then start again for other sites.
    bool retired = now.key == COUNTER_RETIRED;
    bool same = retired || (now.key == before.key && now.stamp == before.stamp);
    struct totals gain = same ? totals_less(now.totals, before.totals) : now.totals;
    if (!gain.objects)
        return true;
    struct row_key key = {0};
    if (retired || !namer(counters_key(counter), into, &key))
        key = (struct row_key){.type = LEDGER_FOLDED, .site = {LEDGER_FOLDED, 0}};
    return snapshot_add(into, &key, gain, NULL, 0);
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
    ledger_unlock();
    return whole;
}
