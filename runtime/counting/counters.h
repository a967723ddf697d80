// Per-thread counts: a cell for each busy site (runtime/counting/hot.h), and counters in a hash table for all the rest.
// runtime/probe/JTallyCounts.java reads and writes the leading fields of these structs directly.
//
// One thread owns a table and adds to its counters with plain stores. One reader at a time
// (runtime/counting/ledger.h) reads them with no lock: counters never move, a new one is published with a release
// store, and each 64-bit field is aligned, so a reading can lag but is never torn. Nothing here relies on the order of
// the owner's plain stores.
#ifndef JTALLY_RUNTIME_COUNTING_COUNTERS_H
#define JTALLY_RUNTIME_COUNTING_COUNTERS_H

#include "runtime/counting/line_meter.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    // An entry of runtime/counting/hot.h has room for no more.
    COUNTERS_SITE_BITS = 24,
    COUNTERS_CELL_BITS = 13,
    COUNTERS_CELLS = 1 << COUNTERS_CELL_BITS,
    // A table has fewer, so that with its first counters a thread takes under 128 KB of address space.
    COUNTERS_CELLS_PER_BLOCK = 64,
    COUNTERS_TABLE_CELLS = COUNTERS_CELLS - 14 * COUNTERS_CELLS_PER_BLOCK,
    COUNTERS_TABLE_SIZE = 116 * 1024,
    COUNTERS_CELL_SHIFT = 4,
    COUNTERS_SHAPE_SIZE_SHIFT = 8,
    COUNTERS_MOST_TABLES = 1 << 17,
    COUNTERS_PER_CHUNK = 64,
    COUNTERS_PER_THREAD = 1 << 20,
    COUNTERS_NAME_SIZE = 256,

    CALLER_NONE = 0,
    CALLER_FORGOTTEN = 1, // the next count walks the stack, and stores what it finds
    CALLER_UNSTORED = 2,  // each count walks, since no method would put the old caller back
    CALLER_METERED = 3,   // the site is a call, and the bytes are the JVM's own figure for it
    CALLER_IN_CHAIN = 1 << COUNTERS_SITE_BITS,
    CALLER_UNCONFIRMED = 2 << COUNTERS_SITE_BITS, // a method that may have returned since: see ledger_confirm
    CALLER_PINNED = 4 << COUNTERS_SITE_BITS,
    CALLER_NUMBER_MASK = CALLER_IN_CHAIN - 1,
    // Under an unconfirmed caller, a probe calls C once in this many counts.
    COUNTERS_CONFIRM_EVERY = 1 << 10,

    // Whether probes keep each table's running total. The JIT folds neither if it is 0.
    COUNTERS_NOT_SUMMED = 1,
    COUNTERS_SUMMED = 2,

    // The ledger is not watching the counter, so a probe must leave the next count to counters_add.
    COUNTER_IDLE = 1,
};

#define COUNTER_RETIRED UINT64_MAX
#define COUNTERS_SITE_HASH 0x9E3779B1U
#define COUNTERS_CALLER_HASH 0x85EBCA6BU
#define COUNTERS_STAMP_HASH 0xC2B2AE35U

struct counter_key {
    uint32_t site, caller;
    int32_t stamp; // of the type, where the site has more than one; else 0
};

struct counter_histogram {
    size_t bound_count;
    int32_t *bounds;
    uint64_t *drained;
    _Atomic uint64_t counts[]; // one more than the bounds
};

struct counter {
    _Atomic uint64_t key; // caller, then site; or COUNTER_RETIRED
    _Atomic uint64_t objects;
    _Atomic uint64_t bytes; // of arrays only: instances all have one size
    int32_t stamp;
    uint32_t shape;
    _Atomic uint32_t attention;

    // The ledger's.
    uint32_t changed_ms;
    _Atomic uint64_t drained_objects, drained_bytes;
    struct row *row;
    struct counter *next_awake;

    struct counter_histogram *histogram;
    uint32_t uses;      // how many keys it has had
    int32_t touched_at; // the distance from here to its chunk's `touched`
};

struct counter_chunk {
    struct counter_chunk *next;
    _Atomic size_t used;
    bool touched; // The owner's alone. It has added to one of these counters since counters_forget_touches.
    struct counter counters[COUNTERS_PER_CHUNK];
};

struct counter_cell {
    _Atomic uint64_t objects;
    _Atomic uint64_t bytes; // of arrays only
};

// Most of it is never touched, and so takes no memory.
struct counter_table {
    _Atomic int64_t thread_id;
    uint32_t body_ran; // used only where Thread has no fields of ours
    uint32_t number;   // from 0, in the order in which tables were made

    // Every counter, open-addressed. The owner's alone.
    struct counter **index;
    uint32_t index_mask, index_used;

    _Atomic uint8_t *marks; // runtime/counting/marks.h
    uint64_t allocated;     // the owner's running total of bytes, which is whole only while probes sum
    uint64_t dice;          // the state of the random numbers of +live
    struct line_meter meter;

    struct counter **spare;
    size_t spare_count;
    uint64_t retirements_seen; // in all tables, when the index was last rebuilt
    _Atomic(struct counter_chunk *) chunks;
    _Atomic(struct counter *) woken;

    struct counter_table *next, *next_unused;
    _Atomic bool in_use;
    struct counter *awake;            // the ledger's
    uint64_t drained_bytes;           // the ledger's: all that this thread has counted in this run
    _Atomic(struct rename *) renames; // runtime/counting/renames.h; newest first
    char name[COUNTERS_NAME_SIZE];

    // A watched table is on one list: that of counters_take_woken_tables, or the ledger's own.
    _Atomic bool watched;
    struct counter_table *next_watched;

    _Alignas(512) struct counter_cell cells[COUNTERS_TABLE_CELLS];
    // The ledger's last readings of the cells. It allocates a block when the thread has used one of its cells.
    _Atomic(struct counter_cell *) drained[COUNTERS_TABLE_CELLS / COUNTERS_CELLS_PER_BLOCK];
};

_Static_assert(sizeof(struct counter_table) <= COUNTERS_TABLE_SIZE, "every thread reserves this much");

// A shape holds what an object's size follows from: the fixed part, and for arrays the element's size and the rounding.
uint32_t counters_instance_shape(uint32_t size);
uint32_t counters_array_shape(uint32_t header, uint32_t element_shift);
uint32_t counters_metered_shape(void); // an array whose length is its size
void counters_set_alignment(uint32_t bytes);
uint64_t counters_size(uint32_t shape, uint32_t length);
bool counters_is_array(uint32_t shape);

uint32_t counters_hash(struct counter_key key);

// The table of threads that have none of their own yet, or any more. It never gains a counter. NULL if there
// was no room for it.
struct counter_table *counters_empty_table(void);

// A table for one thread, or NULL when memory runs out. Tables are reused and never freed.
struct counter_table *counters_acquire(int64_t thread_id, const char *thread_name);

typedef void counters_visitor(struct counter_table *table, struct counter *counter, void *context);

// For the owner.
struct counter *counters_find(struct counter_table *table, struct counter_key key);
// NULL when memory runs out or the table is full. The bounds are copied.
struct counter *counters_insert(struct counter_table *table, struct counter_key key, uint32_t shape,
                                const int32_t *bounds, size_t bound_count);
void counters_add(struct counter_table *table, struct counter *counter, uint32_t length);
// As counters_visit, but leaves out most counters that have not changed since counters_forget_touches.
void counters_visit_touched(struct counter_table *table, counters_visitor *visit, void *context);
void counters_forget_touches(struct counter_table *table);

// For the ledger, and the owner too where it only reads.
struct counter_table *counters_tables(void); // follow `next`, and skip those not `in_use`
// Retired counters are left out.
void counters_visit(struct counter_table *table, counters_visitor *visit, void *context);
struct counter_key counters_key(const struct counter *counter);
uint64_t counters_bytes(const struct counter *counter, uint64_t objects);
// Makes the owner's next use of this counter push it on `woken`, unless that use is already under way.
void counters_put_to_sleep(struct counter *counter);
// From any thread: has the next counters_take_woken_tables list this table, unless it is watched already.
void counters_wake_table(struct counter_table *table);
struct counter_table *counters_take_woken_tables(void);
// Drops whatever has not been drained, and lets the owner reuse the counter.
void counters_retire(struct counter *counter);
// Empties the table of a thread that has ended. Its cells go on from where they are.
void counters_release(struct counter_table *table);

#endif
