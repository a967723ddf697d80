#include "runtime/counting/ledger_drain.h"

#include "runtime/counting/ledger_rows.h"
#include "runtime/counting/marks.h"
#include "runtime/counting/renames.h"
#include "runtime/options/options.h"

#include <string.h>

enum {
    IDLE_AFTER_MS = 50,
    METERS_READ_PER_MS = 64,
};

static _Atomic bool cells_marked;
static _Atomic(struct counter_table *) ended_tables;
static _Atomic uint64_t folded_objects, folded_bytes;
static void (*_Atomic on_ending)(const struct counter_table *table);
static line_meter_reader *_Atomic read_meter;

void ledger_watch_meters(line_meter_reader *read) {
    read_meter = read;
}

void ledger_watch_endings(void (*ended)(const struct counter_table *table)) {
    on_ending = ended;
}

void ledger_expect_marks(void) {
    cells_marked = true;
}

void ledger_add_folded(uint64_t bytes) {
    folded_bytes += bytes;
    folded_objects++;
}

void drain_later(struct counter_table *table) {
    table->next_unused = atomic_load(&ended_tables);
    while (!atomic_compare_exchange_weak(&ended_tables, &table->next_unused, table)) {
    }
}

static void credit_line(struct counter_table *table, uint32_t site, struct row *row, uint64_t bytes) {
    if (site == LINE_OUTSIDE && table->meter.has_old_code) {
        table->meter.withheld_bytes += bytes;
    } else if (bytes && read_meter) {
        rows_credit(row, table->name, (struct totals){0, bytes});
        table->drained_bytes += bytes;
    }
}

static void credit(struct counter_table *table, struct counter_key key, struct row *row, struct totals gain) {
    if (key.caller == CALLER_METERED) {
        credit_line(table, key.site, row, line_meter_repay(&table->meter, key.site, gain.bytes));
        return;
    }
    rows_credit(row, table->name, gain);
    table->drained_bytes += gain.bytes;
}

void drain_open_line(struct counter_table *table) {
    line_meter_reader *read = read_meter;
    struct counter_key key = {.caller = CALLER_METERED};
    uint64_t bytes = read ? line_meter_advance(&table->meter, read, &key.site) : 0;
    if (bytes)
        credit_line(table, key.site, rows_find(key, table->name), bytes);
}

static void credit_histogram(struct counter_histogram *histogram, const uint64_t *counts, const struct row *row) {
    uint64_t gains[OPTIONS_MAX_BOUNDS + 1];
    for (size_t i = 0; i <= histogram->bound_count; i++) {
        gains[i] = counts[i] - histogram->drained[i];
        histogram->drained[i] = counts[i];
    }
    rows_credit_histogram(row, gains, histogram->bound_count + 1);
}

static bool is_unconfirmed(const struct counter *counter) {
    return counters_key(counter).caller & CALLER_UNCONFIRMED;
}

static bool credit_counter_as(struct counter_table *table, struct count_reading now, struct counter_key key) {
    struct counter *counter = now.counter;
    struct totals drained = {atomic_load_explicit(&counter->drained_objects, memory_order_relaxed),
                             atomic_load_explicit(&counter->drained_bytes, memory_order_relaxed)};
    struct totals gain = {now.totals.objects - drained.objects, now.totals.bytes - drained.bytes};
    if (!gain.objects && !gain.bytes)
        return false;
    atomic_store_explicit(&counter->drained_objects, now.totals.objects, memory_order_relaxed);
    atomic_store_explicit(&counter->drained_bytes, now.totals.bytes, memory_order_relaxed);
    if (!counter->row || rows_are_by_thread() || is_unconfirmed(counter))
        counter->row = rows_find(key, table->name);
    credit(table, key, counter->row, gain);
    if (now.histogram)
        credit_histogram(counter->histogram, now.histogram, counter->row);
    return true;
}

static bool credit_counter(struct counter_table *table, struct count_reading now) {
    return credit_counter_as(table, now, counters_key(now.counter));
}

// NULL when memory runs out. The cell then keeps its gain for a later reading.
static struct counter_cell *last_reading(struct counter_table *table, uint32_t slot) {
    struct counter_cell *block = table->drained[slot / COUNTERS_CELLS_PER_BLOCK];
    if (!block && (block = calloc(COUNTERS_CELLS_PER_BLOCK, sizeof *block)))
        table->drained[slot / COUNTERS_CELLS_PER_BLOCK] = block;
    if (!block)
        rows_note_shortage();
    return block ? &block[slot % COUNTERS_CELLS_PER_BLOCK] : NULL;
}

static void credit_cell(struct counter_table *table, uint32_t slot, struct totals now) {
    struct hot_slot *hot = &hot_slots[slot];
    if (!now.objects || !atomic_load(&hot->in_use))
        return;
    struct counter_cell *drained = last_reading(table, slot);
    if (!drained)
        return;
    struct totals gain = hot_gain(slot, hot_read(drained), now);
    if (!gain.objects && !gain.bytes)
        return;
    atomic_store_explicit(&drained->objects, now.objects, memory_order_relaxed);
    atomic_store_explicit(&drained->bytes, now.bytes, memory_order_relaxed);
    if (!hot->row || rows_are_by_thread())
        hot->row = rows_find(hot_key(slot), table->name);
    credit(table, hot_key(slot), hot->row, gain);
}

static void set_name(struct counter_table *table, const char *name) {
    size_t length = strnlen(name, sizeof table->name - 1);
    memcpy(table->name, name, length);
    table->name[length] = '\0';
}

// The counter may have been retired since the rename, and even reused.
static bool still_applies(const struct count_reading *reading) {
    const struct counter *counter = reading->counter;
    return atomic_load(&counter->key) != COUNTER_RETIRED && counter->uses == reading->uses;
}

static void follow_renames(struct counter_table *table) {
    if (!renames_are_waiting(table))
        return;
    for (struct rename *rename = renames_take(table); rename; rename = renames_free(rename)) {
        for (const struct count_reading *each = rename->readings; each < rename->readings + rename->count; each++) {
            if (!each->counter)
                credit_cell(table, each->slot, each->totals);
            else if (still_applies(each))
                credit_counter(table, *each);
        }
        set_name(table, rename->name);
    }
}

// These two drop a reading that a rename has overtaken. That loses nothing, because the rename has a later one.
bool drain_counter(struct counter_table *table, struct counter *counter) {
    uint64_t histogram[OPTIONS_MAX_BOUNDS + 1];
    follow_renames(table);
    struct count_reading now = renames_read_counter(counter, histogram);
    if (!renames_are_waiting(table))
        return credit_counter(table, now);
    follow_renames(table);
    return true;
}

void drain_cell(struct counter_table *table, uint32_t slot) {
    follow_renames(table);
    struct totals now = hot_read(&table->cells[slot]);
    if (renames_are_waiting(table))
        follow_renames(table);
    else
        credit_cell(table, slot, now);
}

void drain_cells(struct counter_table *table) {
    for (uint32_t slot = 0, limit = hot_slot_limit(); slot < limit; slot++)
        if (atomic_load_explicit(&table->cells[slot].objects, memory_order_relaxed))
            drain_cell(table, slot);
}

// Reads them all first, so that a cache line leaves the thread's core once and not once for each of its cells.
static void drain_marked_cells(struct counter_table *table, const uint16_t *slots, size_t count) {
    static struct totals readings[COUNTERS_CELLS];
    if (!atomic_load(&table->in_use))
        return;
    for (size_t i = 0; i < count; i++)
        readings[i] = hot_read(&table->cells[slots[i]]);
    bool renamed = renames_are_waiting(table);
    for (size_t i = 0; i < count; i++) {
        if (renamed)
            drain_cell(table, slots[i]);
        else
            credit_cell(table, slots[i], readings[i]);
    }
}

static void drain_active_cells(void) {
    if (cells_marked) {
        marks_visit(drain_marked_cells);
        return;
    }
    for (struct counter_table *table = counters_tables(); table; table = table->next)
        if (atomic_load(&table->in_use))
            drain_cells(table);
}

static void visit_to_drain(struct counter_table *table, struct counter *counter, void *context) {
    (void)context;
    drain_counter(table, counter);
}

static void drain_table(struct counter_table *table) {
    follow_renames(table);
    counters_visit(table, visit_to_drain, NULL);
    drain_cells(table);
    drain_open_line(table);
}

void drain_and_rename(struct counter_table *table, const char *name) {
    drain_table(table);
    set_name(table, name);
}

// Only the table's owner may compare whole blocks, since no cell changes meanwhile.
static void drain_own_cells(struct counter_table *table) {
    static const struct counter_cell unused[COUNTERS_CELLS_PER_BLOCK];
    for (uint32_t first = 0, limit = hot_slot_limit(); first < limit; first += COUNTERS_CELLS_PER_BLOCK) {
        const struct counter_cell *drained = table->drained[first / COUNTERS_CELLS_PER_BLOCK];
        // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): a cell is two whole words
        if (memcmp(&table->cells[first], drained ? drained : unused, sizeof unused) == 0)
            continue;
        for (uint32_t slot = first; slot < first + COUNTERS_CELLS_PER_BLOCK; slot++)
            credit_cell(table, slot, hot_read(&table->cells[slot]));
    }
}

void drain_own_and_rename(struct counter_table *table, const char *name) {
    follow_renames(table);
    counters_visit_touched(table, visit_to_drain, NULL);
    counters_forget_touches(table);
    drain_own_cells(table);
    drain_open_line(table);
    set_name(table, name);
}

static void visit_to_confirm(struct counter_table *table, struct counter *counter, void *confirmed) {
    struct counter_key key = counters_key(counter);
    if (!(key.caller & CALLER_UNCONFIRMED))
        return;
    if (key.caller == (*(const uint32_t *)confirmed | CALLER_UNCONFIRMED))
        key.caller &= ~(uint32_t)CALLER_UNCONFIRMED;
    uint64_t histogram[OPTIONS_MAX_BOUNDS + 1];
    credit_counter_as(table, renames_read_counter(counter, histogram), key);
}

void drain_unconfirmed(struct counter_table *table, struct counter *counter, uint32_t confirmed) {
    follow_renames(table);
    if (counter)
        visit_to_confirm(table, counter, &confirmed);
    else
        counters_visit(table, visit_to_confirm, &confirmed);
}

void drain_leftovers(void) {
    if (atomic_load(&ended_tables)) {
        for (struct counter_table *table = atomic_exchange(&ended_tables, NULL), *next; table; table = next) {
            next = table->next_unused;
            drain_table(table);
            if (on_ending)
                on_ending(table);
            counters_release(table);
        }
    }
    if (atomic_load(&folded_objects)) {
        struct totals gain = {atomic_exchange(&folded_objects, 0), atomic_exchange(&folded_bytes, 0)};
        rows_credit_folded(gain);
    }
}

void ledger_drain_all(void) {
    drain_leftovers();
    for (struct counter_table *table = counters_tables(); table; table = table->next)
        if (atomic_load(&table->in_use))
            drain_table(table);
}

static void drain_awake(struct counter_table *table, uint32_t now_ms) {
    struct counter *woken = atomic_load(&table->woken) ? atomic_exchange(&table->woken, NULL) : NULL;
    for (struct counter *next; woken; woken = next) {
        next = woken->next_awake;
        woken->next_awake = table->awake;
        woken->changed_ms = now_ms;
        table->awake = woken;
    }
    for (struct counter **link = &table->awake; *link;) {
        struct counter *counter = *link;
        // An unconfirmed counter is left for its owner to confirm.
        if (atomic_load(&counter->key) != COUNTER_RETIRED && !is_unconfirmed(counter) && drain_counter(table, counter))
            counter->changed_ms = now_ms;
        if (now_ms - counter->changed_ms < IDLE_AFTER_MS) {
            link = &counter->next_awake;
        } else {
            *link = counter->next_awake;
            counters_put_to_sleep(counter);
        }
    }
}

// No probe marks a call that is still running, so every thread is asked, and the more there are the less often.
static void drain_open_lines(uint32_t now_ms) {
    static uint32_t last_ms, tables_read;
    if (!read_meter || now_ms - last_ms < tables_read / METERS_READ_PER_MS)
        return;
    last_ms = now_ms;
    tables_read = 0;
    for (struct counter_table *table = counters_tables(); table; table = table->next, tables_read++)
        if (atomic_load(&table->in_use))
            drain_open_line(table);
}

void ledger_drain_active(uint32_t now_ms) {
    static struct counter_table *watched;
    drain_leftovers();
    drain_open_lines(now_ms);
    drain_active_cells();
    for (struct counter_table *table = counters_take_woken_tables(), *next; table; table = next) {
        next = table->next_watched;
        table->next_watched = watched;
        watched = table;
    }
    for (struct counter_table **link = &watched, *table; (table = *link);) {
        if (atomic_load(&table->in_use)) {
            follow_renames(table);
            drain_awake(table, now_ms);
        }
        if (table->awake) {
            link = &table->next_watched;
            continue;
        }
        *link = table->next_watched;
        atomic_store(&table->watched, false);
        if (atomic_load(&table->woken) || renames_are_waiting(table)) // while it still passed for watched
            counters_wake_table(table);
    }
}
