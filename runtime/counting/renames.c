#include "runtime/counting/renames.h"

#include "runtime/counting/hot.h"

#include <stdio.h>
#include <stdlib.h>

#define MOST_WAITING_BYTES (4 << 20)

static _Atomic size_t waiting_bytes;

// Goes over a table twice: first with no `rename`, to learn how much room it needs.
struct reading_pass {
    struct rename *rename;
    size_t readings, buckets;
    uint64_t *free_buckets;
};

struct count_reading renames_read_counter(struct counter *counter, uint64_t *histogram) {
    uint64_t objects = atomic_load_explicit(&counter->objects, memory_order_relaxed);
    struct count_reading reading = {
        .counter = counter, .uses = counter->uses, .totals = {objects, counters_bytes(counter, objects)}};
    if (!counter->histogram)
        return reading;
    reading.histogram = histogram;
    reading.totals.objects = 0;
    for (size_t i = 0; i <= counter->histogram->bound_count; i++) {
        histogram[i] = atomic_load_explicit(&counter->histogram->counts[i], memory_order_relaxed);
        reading.totals.objects += histogram[i];
    }
    return reading;
}

// The ledger can only catch up between the passes, so the second finds no more than the first.
static void visit_counter(struct counter_table *table, struct counter *counter, void *context) {
    (void)table;
    struct reading_pass *pass = context;
    uint64_t objects = atomic_load_explicit(&counter->objects, memory_order_relaxed);
    if (objects == atomic_load_explicit(&counter->drained_objects, memory_order_relaxed) &&
        counters_bytes(counter, objects) == atomic_load_explicit(&counter->drained_bytes, memory_order_relaxed))
        return;
    if (pass->rename)
        pass->rename->readings[pass->readings] = renames_read_counter(counter, pass->free_buckets + pass->buckets);
    pass->readings++;
    pass->buckets += counter->histogram ? counter->histogram->bound_count + 1 : 0;
}

static void visit_cell(const struct counter_table *table, uint32_t slot, struct reading_pass *pass) {
    struct totals now = hot_read(&table->cells[slot]);
    const struct counter_cell *block = now.objects ? table->drained[slot / COUNTERS_CELLS_PER_BLOCK] : NULL;
    struct totals drained = block ? hot_read(&block[slot % COUNTERS_CELLS_PER_BLOCK]) : (struct totals){0};
    if (now.objects <= drained.objects && now.bytes <= drained.bytes)
        return;
    if (pass->rename)
        pass->rename->readings[pass->readings] = (struct count_reading){.slot = slot, .totals = now};
    pass->readings++;
}

static void visit_table(struct counter_table *table, uint32_t slots, struct reading_pass *pass) {
    counters_visit_touched(table, visit_counter, pass);
    for (uint32_t slot = 0; slot < slots; slot++)
        visit_cell(table, slot, pass);
}

bool renames_add(struct counter_table *table, const char *name) {
    uint32_t slots = hot_slot_limit();
    struct reading_pass room = {0};
    visit_table(table, slots, &room);
    size_t size =
        sizeof(struct rename) + room.readings * sizeof(struct count_reading) + room.buckets * sizeof(uint64_t);
    struct rename *rename = waiting_bytes + size <= MOST_WAITING_BYTES ? malloc(size) : NULL;
    if (!rename)
        return false;
    waiting_bytes += size;
    struct reading_pass pass = {.rename = rename, .free_buckets = (uint64_t *)(rename->readings + room.readings)};
    visit_table(table, slots, &pass);
    counters_forget_touches(table);
    rename->size = size;
    rename->count = pass.readings;
    (void)snprintf(rename->name, sizeof rename->name, "%s", name);
    rename->next = atomic_load(&table->renames);
    while (!atomic_compare_exchange_weak(&table->renames, &rename->next, rename)) {
    }
    // Probes count with plain stores, which must not become visible before the rename is published.
    atomic_thread_fence(memory_order_release);
    counters_wake_table(table);
    return true;
}

bool renames_are_waiting(const struct counter_table *table) {
    atomic_thread_fence(memory_order_acquire);
    return atomic_load(&table->renames) != NULL;
}

struct rename *renames_take(struct counter_table *table) {
    struct rename *oldest = NULL;
    for (struct rename *rename = atomic_exchange(&table->renames, NULL), *next; rename; rename = next) {
        next = rename->next;
        rename->next = oldest;
        oldest = rename;
    }
    return oldest;
}

struct rename *renames_free(struct rename *rename) {
    struct rename *next = rename->next;
    waiting_bytes -= rename->size;
    free(rename);
    return next;
}
