#include "runtime/ledger.h"

#include "runtime/options.h"
#include "runtime/registry.h"

#include <pthread.h>
#include <stdio.h>

enum {
    IDLE_AFTER_MS = 50
};

// Naming a counter is slow, and every thread has its own counter for a key.
struct named_key {
    struct named_key_id {
        struct counter_key key;
        uint32_t padding;
        const char *thread;
    } id;
    struct row *row;
    UT_hash_handle hh;
};

struct thread_name {
    const char *name;
    UT_hash_handle hh;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    struct snapshot *totals; // NULL while closed
    struct row *folded;
    ledger_namer *namer;
    bool by_thread;
    struct named_key *named;
    struct thread_name *thread_names;
    struct ledger_listener listener;
} ledger;
static _Atomic bool listened_to, cells_marked;
static _Atomic(struct counter_table *) ended_tables;
static _Atomic uint64_t folded_objects, folded_bytes;

void ledger_expect_marks(void) {
    cells_marked = true;
}

void ledger_lock(void) {
    pthread_mutex_lock(&lock);
}

void ledger_unlock(void) {
    pthread_mutex_unlock(&lock);
}

// Pools that number their threads would otherwise grow the totals for as long as the program runs.
static const char *thread_label(const char *name) {
    struct thread_name *known = NULL;
    HASH_FIND_STR(ledger.thread_names, name, known);
    if (known)
        return known->name;
    const char *interned =
        HASH_COUNT(ledger.thread_names) < LEDGER_MOST_THREAD_NAMES ? snapshot_intern(ledger.totals, name) : NULL;
    if (!interned)
        return LEDGER_OTHER_THREADS;
    known = calloc(1, sizeof *known);
    if (known) {
        known->name = interned;
        HASH_ADD_KEYPTR(hh, ledger.thread_names, interned, strlen(interned), known);
        if (!known->hh.tbl)
            free(known);
    }
    return interned;
}

static struct row *row_for(const struct counter_table *table, struct counter_key counted) {
    struct named_key_id id;
    memset(&id, 0, sizeof id);
    id.key = counted;
    id.key.caller &= ~(uint32_t)CALLER_IN_CHAIN;
    id.thread = ledger.by_thread ? thread_label(table->name) : NULL;
    struct named_key *named = NULL;
    HASH_FIND(hh, ledger.named, &id, sizeof id, named);
    if (named)
        return named->row;
    struct row_key key = {0};
    if (HASH_COUNT(ledger.totals->rows) >= LEDGER_MOST_ROWS || !ledger.namer(id.key, ledger.totals, &key))
        return ledger.folded;
    key.thread = id.thread;
    struct row *row =
        snapshot_add(ledger.totals, &key, (struct totals){0}, NULL, 0) ? snapshot_find(ledger.totals, &key) : NULL;
    named = row ? calloc(1, sizeof *named) : NULL;
    if (named) {
        *named = (struct named_key){.id = id, .row = row};
        HASH_ADD(hh, ledger.named, id, sizeof id, named);
        if (!named->hh.tbl)
            free(named);
    }
    return row ? row : ledger.folded;
}

static void forget_named_keys(void) {
    struct named_key *named = ledger.named;
    HASH_CLEAR(hh, ledger.named);
    for (struct named_key *next; named; named = next) {
        next = named->hh.next;
        free(named);
    }
}

static void credit(struct row *row, const char *thread, struct totals gain) {
    totals_add(&row->totals, gain);
    if (ledger.listener.gained)
        ledger.listener.gained(ledger.listener.context, row, thread, gain);
}

static void collect_histogram(struct counter_histogram *histogram, const struct row *row) {
    uint64_t gains[OPTIONS_MAX_BOUNDS + 1];
    for (size_t i = 0; i <= histogram->bound_count; i++) {
        gains[i] = atomic_load_explicit(&histogram->counts[i], memory_order_relaxed) - histogram->collected[i];
        histogram->collected[i] += gains[i];
    }
    if (row && row != ledger.folded)
        snapshot_add(ledger.totals, &row->key, (struct totals){0}, gains, histogram->bound_count + 1);
}

// While the ledger is closed, gains are dropped.
static bool collect(struct counter_table *table, struct counter *counter) {
    uint64_t objects = atomic_load_explicit(&counter->objects, memory_order_relaxed);
    uint64_t bytes = counters_bytes(counter, objects);
    struct totals gain = {objects - counter->collected_objects, bytes - counter->collected_bytes};
    if (!gain.objects && !gain.bytes)
        return false;
    counter->collected_objects = objects;
    counter->collected_bytes = bytes;
    if (ledger.totals) {
        if (!counter->row)
            counter->row = row_for(table, counters_key(counter));
        credit(counter->row, table->name, gain);
    }
    if (counter->histogram)
        collect_histogram(counter->histogram, counter->row);
    return true;
}

static void collect_cell(struct counter_table *table, uint32_t slot) {
    struct totals now = hot_read(&table->cells[slot]);
    struct hot_slot *hot = &hot_slots[slot];
    if (!now.objects || !atomic_load(&hot->in_use))
        return;
    struct counter_cell *collected = &table->collected[slot];
    struct totals gain = hot_gain(slot, hot_read(collected), now);
    if (!gain.objects && !gain.bytes)
        return;
    atomic_store_explicit(&collected->objects, now.objects, memory_order_relaxed);
    atomic_store_explicit(&collected->bytes, now.bytes, memory_order_relaxed);
    if (!ledger.totals)
        return;
    if (!hot->row || ledger.by_thread)
        hot->row = row_for(table, hot_key(slot));
    credit(hot->row, table->name, gain);
}

static void collect_cells(struct counter_table *table) {
    for (uint32_t slot = 0, limit = hot_slot_limit(); slot < limit; slot++)
        if (atomic_load_explicit(&table->cells[slot].objects, memory_order_relaxed))
            collect_cell(table, slot);
}

static void collect_marked_cells(struct counter_table *table) {
    enum {
        CARDS_PER_WORD = sizeof(uint64_t),
        CELLS_PER_WORD = CARDS_PER_WORD * COUNTERS_CELLS_PER_CARD
    };
    for (uint32_t word = 0, limit = hot_slot_limit(); word * CELLS_PER_WORD < limit; word++) {
        if (!atomic_load_explicit(&table->cards.words[word], memory_order_relaxed))
            continue;
        for (uint32_t card = word * CARDS_PER_WORD; card < (word + 1) * CARDS_PER_WORD; card++)
            if (atomic_load(&table->cards.bytes[card]) && atomic_exchange(&table->cards.bytes[card], 0))
                for (uint32_t i = 0; i < COUNTERS_CELLS_PER_CARD; i++)
                    collect_cell(table, card * COUNTERS_CELLS_PER_CARD + i);
    }
}

static void collect_active_cells(void) {
    for (struct counter_flag *flag = counters_flags; flag < counters_flags_end(); flag++) {
        if (cells_marked && !(atomic_load(&flag->raised) && atomic_exchange(&flag->raised, 0)))
            continue;
        struct counter_table *table = atomic_load(&flag->table);
        if (table && atomic_load(&table->in_use))
            (cells_marked ? collect_marked_cells : collect_cells)(table);
    }
}

static void visit_to_collect(struct counter_table *table, struct counter *counter, void *context) {
    (void)context;
    collect(table, counter);
}

static void visit_to_forget_row(struct counter_table *table, struct counter *counter, void *context) {
    (void)table;
    (void)context;
    counter->row = NULL;
}

static void collect_table(struct counter_table *table) {
    counters_visit(table, visit_to_collect, NULL);
    collect_cells(table);
    char *name = atomic_exchange(&table->new_name, NULL);
    if (name) {
        (void)snprintf(table->name, sizeof table->name, "%s", name);
        free(name);
        counters_visit(table, visit_to_forget_row, NULL);
    }
}

static void collect_leftovers(void) {
    if (atomic_load(&ended_tables)) {
        for (struct counter_table *table = atomic_exchange(&ended_tables, NULL), *next; table; table = next) {
            next = table->next_unused;
            collect_table(table);
            counters_release(table);
        }
    }
    if (atomic_load(&folded_objects)) {
        struct totals gain = {atomic_exchange(&folded_objects, 0), atomic_exchange(&folded_bytes, 0)};
        if (ledger.totals)
            credit(ledger.folded, LEDGER_OTHER_THREADS, gain);
    }
}

void ledger_collect_all(void) {
    collect_leftovers();
    for (struct counter_table *table = counters_tables(); table; table = table->next)
        if (atomic_load(&table->in_use))
            collect_table(table);
}

static void collect_awake(struct counter_table *table, uint32_t now_ms) {
    struct counter *woken = atomic_load(&table->woken) ? atomic_exchange(&table->woken, NULL) : NULL;
    for (struct counter *next; woken; woken = next) {
        next = woken->next_awake;
        woken->next_awake = table->awake;
        woken->changed_ms = now_ms;
        table->awake = woken;
    }
    for (struct counter **link = &table->awake; *link;) {
        struct counter *counter = *link;
        if (atomic_load(&counter->key) != COUNTER_RETIRED && collect(table, counter))
            counter->changed_ms = now_ms;
        if (now_ms - counter->changed_ms < IDLE_AFTER_MS) {
            link = &counter->next_awake;
        } else {
            *link = counter->next_awake;
            counters_put_to_sleep(counter);
        }
    }
}

void ledger_collect_active(uint32_t now_ms) {
    static struct counter_table *watched;
    collect_leftovers();
    collect_active_cells();
    for (struct counter_table *table = counters_take_woken_tables(), *next; table; table = next) {
        next = table->next_watched;
        table->next_watched = watched;
        watched = table;
    }
    for (struct counter_table **link = &watched, *table; (table = *link);) {
        if (atomic_load(&table->in_use)) {
            if (atomic_load(&table->new_name))
                collect_table(table);
            collect_awake(table, now_ms);
        }
        if (table->awake) {
            link = &table->next_watched;
            continue;
        }
        *link = table->next_watched;
        atomic_store(&table->watched, false);
        if (atomic_load(&table->woken) || atomic_load(&table->new_name)) // while it still passed for watched
            counters_wake_table(table);
    }
}

bool ledger_copy(struct snapshot *into) {
    for (const struct row *row = ledger.totals ? ledger.totals->rows : NULL; row; row = row->hh.next)
        if (row->totals.objects && !snapshot_add_row(into, row))
            return false;
    if (ledger.totals && ledger.folded->totals.objects)
        return snapshot_add_note(
            into, "Memory ran out or a limit was reached, so some allocations stand under " LEDGER_FOLDED ".");
    return true;
}

static void visit_to_retire(struct counter_table *table, struct counter *counter, void *context) {
    (void)table;
    (void)context;
    counters_retire(counter);
}

// Probes outlive a session in the frames that are running, and their counters must not carry over to the next.
static void retire_all(void) {
    collect_leftovers();
    for (struct counter_table *table = counters_tables(); table; table = table->next)
        if (atomic_load(&table->in_use)) {
            counters_visit(table, visit_to_retire, NULL);
            collect_cells(table);
        }
    for (uint32_t slot = 0; slot < hot_slot_limit(); slot++)
        hot_slots[slot].row = NULL;
}

bool ledger_open(ledger_namer *namer, bool by_thread) {
    static const struct row_key folded = {.type = LEDGER_FOLDED, .site = {LEDGER_FOLDED, 0}};
    struct snapshot *totals = snapshot_new();
    if (!totals || !snapshot_add(totals, &folded, (struct totals){0}, NULL, 0)) {
        snapshot_free(totals);
        return false;
    }
    ledger_lock();
    retire_all();
    ledger.totals = totals;
    ledger.folded = snapshot_find(totals, &folded);
    ledger.namer = namer;
    ledger.by_thread = by_thread;
    ledger_unlock();
    return true;
}

void ledger_close(void) {
    ledger_lock();
    retire_all();
    forget_named_keys();
    struct thread_name *name = ledger.thread_names;
    HASH_CLEAR(hh, ledger.thread_names);
    for (struct thread_name *next; name; name = next) {
        next = name->hh.next;
        free(name);
    }
    snapshot_free(ledger.totals);
    ledger.totals = NULL;
    ledger_unlock();
}

void ledger_listen(const struct ledger_listener *listener) {
    ledger_lock();
    ledger.listener = listener ? *listener : (struct ledger_listener){0};
    atomic_store(&listened_to, listener != NULL);
    ledger_unlock();
}

static bool try_to_collect(void) {
    return !atomic_load(&listened_to) && pthread_mutex_trylock(&lock) == 0;
}

void ledger_add_folded(uint64_t bytes) {
    folded_bytes += bytes;
    folded_objects++;
}

void ledger_thread_ended(struct counter_table *table) {
    table->next_unused = atomic_load(&ended_tables);
    while (!atomic_compare_exchange_weak(&ended_tables, &table->next_unused, table)) {
    }
    if (try_to_collect()) {
        collect_leftovers();
        ledger_unlock();
    }
}

void ledger_thread_renamed(int64_t thread_id, const char *name) {
    for (struct counter_table *table = counters_tables(); table; table = table->next) {
        if (atomic_load(&table->thread_id) != thread_id || !atomic_load(&table->in_use))
            continue;
        free(atomic_exchange(&table->new_name, strdup(name)));
        counters_wake_table(table);
        if (try_to_collect()) {
            if (atomic_load(&table->in_use))
                collect_table(table);
            ledger_unlock();
        }
    }
}

static bool is_dying(uint32_t site) {
    const struct class_record *record = NULL;
    return registry_find(site, &record) && record->dying;
}

static bool names_dying_class(struct counter_key key) {
    return is_dying(key.site) || is_dying(key.caller & ~(uint32_t)(CALLER_PINNED | CALLER_IN_CHAIN));
}

static void visit_to_retire_dying(struct counter_table *table, struct counter *counter, void *context) {
    (void)context;
    if (names_dying_class(counters_key(counter))) {
        collect(table, counter);
        counters_retire(counter);
    }
}

static void release_dying_slots(hot_publisher *publish, void *context) {
    for (uint32_t slot = 0; slot < hot_slot_limit(); slot++) {
        if (!atomic_load(&hot_slots[slot].in_use) || !names_dying_class(hot_key(slot)))
            continue;
        for (struct counter_table *table = counters_tables(); table; table = table->next)
            if (atomic_load(&table->in_use))
                collect_cell(table, slot);
        hot_release(slot, publish, context);
    }
}

void ledger_sweep(bool (*release_if_dead)(void *loader, void *context), hot_publisher *publish, void *context) {
    if (!registry_sweep_is_due() || pthread_mutex_trylock(&lock) != 0)
        return;
    if (registry_mark_dying(release_if_dead, context)) {
        for (struct counter_table *table = counters_tables(); table; table = table->next)
            if (atomic_load(&table->in_use))
                counters_visit(table, visit_to_retire_dying, NULL);
        release_dying_slots(publish, context);
        forget_named_keys();
        registry_remove_dying();
    }
    ledger_unlock();
}
