#include "runtime/counting/counters.h"

#include "runtime/base/pages.h"
#include "runtime/counting/marks.h"
#include "runtime/options/rules.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

enum {
    FIRST_INDEX_SIZE = 128,
    SHAPE_IS_ARRAY = 1 << 7, // above the bits that a Java shift uses
    SHAPE_SHIFT_MASK = 63,
};

static uint32_t alignment = 8;
static _Atomic uint64_t retirements;
static struct counter *no_index[1];
static _Atomic(struct counter_table *) all_tables, woken_tables;
static struct counter_table *unused_tables;
static pthread_mutex_t unused_lock = PTHREAD_MUTEX_INITIALIZER;

void counters_set_alignment(uint32_t bytes) {
    alignment = bytes;
}

uint32_t counters_instance_shape(uint32_t size) {
    return size << COUNTERS_SHAPE_SIZE_SHIFT;
}

uint32_t counters_array_shape(uint32_t header, uint32_t element_shift) {
    return (header + alignment - 1) << COUNTERS_SHAPE_SIZE_SHIFT | SHAPE_IS_ARRAY | element_shift;
}

uint32_t counters_metered_shape(void) {
    return counters_array_shape(0, 0);
}

bool counters_is_array(uint32_t shape) {
    return shape & SHAPE_IS_ARRAY;
}

uint64_t counters_size(uint32_t shape, uint32_t length) {
    return (((uint64_t)length << (shape & SHAPE_SHIFT_MASK)) + (shape >> COUNTERS_SHAPE_SIZE_SHIFT)) &
           ~(uint64_t)(alignment - 1);
}

uint64_t counters_bytes(const struct counter *counter, uint64_t objects) {
    return counters_is_array(counter->shape) ? atomic_load_explicit(&counter->bytes, memory_order_relaxed)
                                             : objects * counters_size(counter->shape, 0);
}

uint32_t counters_hash(struct counter_key key) {
    return key.site * COUNTERS_SITE_HASH + key.caller * COUNTERS_CALLER_HASH +
           (uint32_t)key.stamp * COUNTERS_STAMP_HASH;
}

static uint64_t packed(struct counter_key key) {
    return (uint64_t)key.caller << 32 | key.site;
}

struct counter_key counters_key(const struct counter *counter) {
    uint64_t key = atomic_load_explicit(&counter->key, memory_order_acquire);
    return (struct counter_key){(uint32_t)key, (uint32_t)(key >> 32), counter->stamp};
}

static void clear(struct counter_table *table) {
    atomic_store(&table->thread_id, -1);
    table->index = no_index;
    table->index_mask = table->index_used = 0;
    table->spare = NULL;
    table->spare_count = 0;
    table->awake = NULL;
    table->drained_bytes = 0;
    line_meter_clear(&table->meter);
    atomic_store(&table->chunks, NULL);
    atomic_store(&table->woken, NULL);
}

static struct counter_table *new_table(uintptr_t wanted_address) {
    struct counter_table *table = pages_reserve(sizeof *table, wanted_address);
    if (!table)
        return NULL;
    table->marks = marks_add_table(table);
    if (!table->marks) {
        munmap(table, sizeof *table);
        return NULL;
    }
#ifdef __SANITIZE_ADDRESS__
    // LeakSanitizer looks for pointers only in memory that is registered with it.
    __lsan_register_root_region(table, sizeof *table);
#endif
    clear(table);
    table->next = atomic_load(&all_tables);
    while (!atomic_compare_exchange_weak(&all_tables, &table->next, table)) {
    }
    return table;
}

static struct counter_table *empty_table;

static void make_empty_table(void) {
    empty_table = new_table(PAGES_EMPTY_TABLE);
    if (empty_table) {
        (void)snprintf(empty_table->name, sizeof empty_table->name, "<unnamed>");
        empty_table->in_use = true;
    }
}

struct counter_table *counters_empty_table(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_empty_table);
    return empty_table;
}

struct counter_table *counters_tables(void) {
    return atomic_load(&all_tables);
}

struct counter_table *counters_acquire(int64_t thread_id, const char *thread_name) {
    pthread_mutex_lock(&unused_lock);
    struct counter_table *table = unused_tables;
    if (table)
        unused_tables = table->next_unused;
    pthread_mutex_unlock(&unused_lock);
    if (!table)
        table = new_table(PAGES_ANYWHERE);
    if (!table)
        return NULL;
    (void)snprintf(table->name, sizeof table->name, "%s", thread_name);
    atomic_store(&table->thread_id, thread_id);
    atomic_store(&table->in_use, true);
    return table;
}

static void free_index(struct counter_table *table) {
    if (table->index != no_index)
        free((void *)table->index);
    free((void *)table->spare);
}

void counters_release(struct counter_table *table) {
    atomic_store(&table->in_use, false);
    for (struct counter_chunk *chunk = atomic_load(&table->chunks), *next; chunk; chunk = next) {
        next = chunk->next;
        for (size_t i = 0; i < atomic_load(&chunk->used); i++)
            free(chunk->counters[i].histogram);
        free(chunk);
    }
    free_index(table);
    clear(table);
    pthread_mutex_lock(&unused_lock);
    table->next_unused = unused_tables;
    unused_tables = table;
    pthread_mutex_unlock(&unused_lock);
}

// The slot that holds this key, or the empty one where it belongs.
static struct counter **index_slot(struct counter **index, uint32_t mask, struct counter_key key) {
    uint32_t hash = counters_hash(key);
    for (uint32_t i = hash ^ hash >> 16;; i++) {
        struct counter **slot = &index[i & mask];
        if (!*slot ||
            (atomic_load_explicit(&(*slot)->key, memory_order_relaxed) == packed(key) && (*slot)->stamp == key.stamp))
            return slot;
    }
}

struct counter *counters_find(struct counter_table *table, struct counter_key key) {
    return *index_slot(table->index, table->index_mask, key);
}

static bool is_retired(const struct counter *counter) {
    return atomic_load_explicit(&counter->key, memory_order_acquire) == COUNTER_RETIRED;
}

// Sizes the index for the counters that are left, and keeps the retired ones for reuse.
static bool rebuild_index(struct counter_table *table) {
    table->retirements_seen = retirements;
    size_t total = 0;
    size_t live = 0;
    for (struct counter_chunk *chunk = atomic_load(&table->chunks); chunk; chunk = chunk->next)
        for (size_t i = 0; i < atomic_load(&chunk->used); i++, total++)
            live += !is_retired(&chunk->counters[i]);
    size_t size = FIRST_INDEX_SIZE;
    while (size < 3 * live)
        size *= 2;
    struct counter **index = (struct counter **)calloc(size, sizeof(struct counter *));
    struct counter **spare = (struct counter **)calloc(total - live + 1, sizeof(struct counter *));
    if (!index || !spare) {
        free((void *)index);
        free((void *)spare);
        return false;
    }
    free_index(table);
    table->index = index;
    table->index_mask = (uint32_t)size - 1;
    table->index_used = 0;
    table->spare = spare;
    table->spare_count = 0;
    for (struct counter_chunk *chunk = atomic_load(&table->chunks); chunk; chunk = chunk->next) {
        for (struct counter *counter = chunk->counters; counter < chunk->counters + chunk->used; counter++) {
            if (!is_retired(counter)) {
                *index_slot(index, table->index_mask, counters_key(counter)) = counter;
                table->index_used++;
            } else if (table->spare_count < total - live) { // the ledger may have retired more meanwhile
                spare[table->spare_count++] = counter;
            }
        }
    }
    return true;
}

static struct counter *unused_counter(struct counter_table *table) {
    if (table->spare_count)
        return table->spare[--table->spare_count];
    struct counter_chunk *chunk = atomic_load(&table->chunks);
    if (!chunk || atomic_load(&chunk->used) == COUNTERS_PER_CHUNK) {
        struct counter_chunk *added = calloc(1, sizeof *added);
        if (!added)
            return NULL;
        added->next = chunk;
        atomic_store(&table->chunks, added);
        chunk = added;
    }
    struct counter *counter = &chunk->counters[atomic_load(&chunk->used)];
    atomic_store_explicit(&counter->key, COUNTER_RETIRED, memory_order_relaxed);
    atomic_store_explicit(&counter->attention, COUNTER_IDLE, memory_order_relaxed);
    counter->touched_at = (int32_t)((char *)&chunk->touched - (char *)counter);
    atomic_fetch_add(&chunk->used, 1);
    return counter;
}

static struct counter_histogram *new_histogram(const int32_t *bounds, size_t count) {
    struct counter_histogram *histogram =
        calloc(1, sizeof *histogram + 2 * (count + 1) * sizeof(uint64_t) + count * sizeof *bounds);
    if (!histogram)
        return NULL;
    histogram->bound_count = count;
    histogram->drained = (uint64_t *)(histogram + 1) + count + 1;
    histogram->bounds = memcpy(histogram->drained + count + 1, bounds, count * sizeof *bounds);
    return histogram;
}

struct counter *counters_insert(struct counter_table *table, struct counter_key key, uint32_t shape,
                                const int32_t *bounds, size_t bound_count) {
    bool full = table->index_used >= COUNTERS_PER_THREAD;
    bool needs_rebuilding = full ? table->retirements_seen != retirements : 2 * table->index_used >= table->index_mask;
    if ((needs_rebuilding && !rebuild_index(table)) || table->index_used >= COUNTERS_PER_THREAD)
        return NULL;
    struct counter *counter = unused_counter(table);
    if (!counter)
        return NULL;
    // Only the owner may reset a retired counter: a probe could have been adding to it as it was retired.
    atomic_store_explicit(&counter->objects, 0, memory_order_relaxed);
    atomic_store_explicit(&counter->bytes, 0, memory_order_relaxed);
    atomic_store_explicit(&counter->drained_objects, 0, memory_order_relaxed);
    atomic_store_explicit(&counter->drained_bytes, 0, memory_order_relaxed);
    counter->row = NULL;
    counter->uses++;
    counter->stamp = key.stamp;
    counter->shape = shape;
    free(counter->histogram);
    counter->histogram = bound_count ? new_histogram(bounds, bound_count) : NULL;
    *index_slot(table->index, table->index_mask, key) = counter;
    table->index_used++;
    atomic_store_explicit(&counter->key, packed(key), memory_order_release);
    return counter;
}

static void increase(_Atomic uint64_t *value, uint64_t amount) {
    atomic_store_explicit(value, atomic_load_explicit(value, memory_order_relaxed) + amount, memory_order_relaxed);
}

void counters_add(struct counter_table *table, struct counter *counter, uint32_t length) {
    struct counter_histogram *histogram = counter->histogram;
    if (histogram)
        increase(&histogram->counts[rules_bucket(histogram->bounds, histogram->bound_count, (int32_t)length)], 1);
    uint64_t size = counters_size(counter->shape, length);
    table->allocated += size;
    increase(&counter->bytes, size);
    increase(&counter->objects, 1);
    *(bool *)((char *)counter + counter->touched_at) = true;
    if (atomic_load(&counter->attention) & COUNTER_IDLE) {
        atomic_fetch_and(&counter->attention, ~(uint32_t)COUNTER_IDLE);
        counter->next_awake = atomic_load(&table->woken);
        while (!atomic_compare_exchange_weak(&table->woken, &counter->next_awake, counter)) {
        }
        counters_wake_table(table);
    }
}

void counters_wake_table(struct counter_table *table) {
    if (atomic_exchange(&table->watched, true))
        return;
    table->next_watched = atomic_load(&woken_tables);
    while (!atomic_compare_exchange_weak(&woken_tables, &table->next_watched, table)) {
    }
}

struct counter_table *counters_take_woken_tables(void) {
    return atomic_load(&woken_tables) ? atomic_exchange(&woken_tables, NULL) : NULL;
}

void counters_put_to_sleep(struct counter *counter) {
    atomic_fetch_or(&counter->attention, COUNTER_IDLE);
}

void counters_retire(struct counter *counter) {
    atomic_store_explicit(&counter->key, COUNTER_RETIRED, memory_order_release);
    retirements++;
}

static void visit_chunk(struct counter_table *table, struct counter_chunk *chunk, counters_visitor *visit,
                        void *context) {
    size_t used = atomic_load(&chunk->used);
    for (size_t i = 0; i < used; i++)
        if (!is_retired(&chunk->counters[i]))
            visit(table, &chunk->counters[i], context);
}

void counters_visit(struct counter_table *table, counters_visitor *visit, void *context) {
    for (struct counter_chunk *chunk = atomic_load(&table->chunks); chunk; chunk = chunk->next)
        visit_chunk(table, chunk, visit, context);
}

void counters_visit_touched(struct counter_table *table, counters_visitor *visit, void *context) {
    for (struct counter_chunk *chunk = atomic_load(&table->chunks); chunk; chunk = chunk->next)
        if (chunk->touched)
            visit_chunk(table, chunk, visit, context);
}

void counters_forget_touches(struct counter_table *table) {
    for (struct counter_chunk *chunk = atomic_load(&table->chunks); chunk; chunk = chunk->next)
        chunk->touched = false;
}
