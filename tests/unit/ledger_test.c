// Counters, site numbers and totals through the lives of threads and classes.
#include "runtime/counting/ledger.h"
#include "runtime/counting/registry.h"
#include "runtime/counting/stamps.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

enum {
    INSTANCE_SIZE = 24,
    UNNAMEABLE = 7
};

static bool name_row(struct counter_key key, struct snapshot *names, struct row_key *row) {
    *row = (struct row_key){.type = snapshot_intern(names, "Item"), .site = {snapshot_intern(names, "run"), 0}};
    return key.site != UNNAMEABLE;
}

static int open_ledger(void **state) {
    (void)state;
    counters_set_alignment(8);
    return !ledger_open(name_row, false);
}

static int close_ledger(void **state) {
    (void)state;
    ledger_close();
    return 0;
}

static bool count(struct counter_table *table, uint32_t site) {
    struct counter_key key = {.site = site};
    struct counter *counter = counters_find(table, key);
    if (!counter)
        counter = counters_insert(table, key, counters_instance_shape(INSTANCE_SIZE), NULL, 0);
    if (counter)
        counters_add(table, counter, 0);
    return counter != NULL;
}

static struct snapshot *drained(void) {
    struct snapshot *snapshot = snapshot_new();
    ledger_lock();
    ledger_drain_all();
    assert_true(ledger_copy(snapshot));
    ledger_unlock();
    return snapshot;
}

static struct totals total(void) {
    struct snapshot *snapshot = drained();
    struct totals totals = snapshot_totals(snapshot);
    snapshot_free(snapshot);
    return totals;
}

static void array_sizes_round_up_to_the_alignment(void **state) {
    (void)state;
    assert_int_equal(counters_size(counters_array_shape(16, 0), 0), 16);
    assert_int_equal(counters_size(counters_array_shape(12, 1), 3), 24);
    assert_int_equal(counters_size(counters_array_shape(16, 3), INT32_MAX), 16 + 8ULL * INT32_MAX);
    counters_set_alignment(16);
    assert_int_equal(counters_size(counters_array_shape(16, 0), 1), 32);
}

enum {
    WORKERS = 4,
    LIVES = 50,
    SITES = 300,
    REPEATS = 5
};

static void *live_and_end(void *failures) {
    for (int life = 0; life < LIVES; life++) {
        struct counter_table *table = counters_acquire(life, "worker");
        for (uint32_t i = 0; i < SITES * REPEATS; i++)
            *(_Atomic int *)failures += !count(table, 100 + i % SITES);
        ledger_thread_ended(table);
    }
    return NULL;
}

static void nothing_is_lost_while_threads_grow_and_end_under_a_collector(void **state) {
    (void)state;
    _Atomic int failures = 0;
    pthread_t workers[WORKERS];
    for (size_t i = 0; i < WORKERS; i++)
        assert_int_equal(pthread_create(&workers[i], NULL, live_and_end, (void *)&failures), 0);
    uint64_t earlier = 0;
    for (int i = 0; i < 200; i++) {
        uint64_t now = total().objects;
        assert_true(now >= earlier);
        earlier = now;
    }
    for (size_t i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);
    assert_int_equal(failures, 0);
    assert_int_equal(total().objects, WORKERS * LIVES * SITES * REPEATS);
    assert_int_equal(total().bytes, WORKERS * LIVES * SITES * REPEATS * INSTANCE_SIZE);
}

struct loader {
    size_t releases;
};

// Runs where the agent would enter the JVM, and could be suspended.
static void (*meanwhile)(void);

static void enter_jvm(void) {
    void (*others)(void) = meanwhile;
    meanwhile = NULL;
    if (others)
        others();
    meanwhile = others;
}

static bool same_pointer(void *context, void *left, void *right) {
    (void)context;
    enter_jvm();
    return left == right;
}

static bool every_loader_is_dead(void *context, void *loader) {
    (void)context;
    (void)loader;
    enter_jvm();
    return true;
}

static void release(void *context, void *loader) {
    (void)context;
    enter_jvm();
    ((struct loader *)loader)->releases++;
}

static const struct loader_calls loaders = {same_pointer, every_loader_is_dead, release, NULL};

static uint64_t entries[HOT_WORDS];

static void publish(void *context, uint32_t index, uint64_t entry) {
    (void)context;
    enter_jvm();
    entries[index] = entry;
}

// As a probe does. False if the site has no slot.
static bool count_in_cell(struct counter_table *table, uint32_t site) {
    struct counter_key key = {.site = site};
    uint64_t slot = (entries[hot_entry_index(key)] - hot_entry_key(key)) / sizeof(struct counter_cell);
    if (slot < COUNTERS_CELLS)
        table->cells[slot].objects++;
    return slot < COUNTERS_CELLS;
}

static uint32_t load_class(int name, struct loader *loader) {
    enum {
        NAME_SIZE = 16
    };
    struct class_record *record = registry_new_record(5, NAME_SIZE);
    (void)snprintf(registry_string(record, 0), NAME_SIZE, "C%d", name);
    record->loader = loader;
    const struct class_record *kept = registry_add(record, &loaders);
    if (kept != record)
        free(record);
    return kept->first_site;
}

static void a_class_keeps_its_numbers_only_in_its_own_loader(void **state) {
    (void)state;
    static struct loader one, other;
    assert_int_equal(load_class(-1, &one), load_class(-1, &one));
    assert_int_not_equal(load_class(-1, &one), load_class(-1, &other));
}

static void memory_follows_live_classes_and_totals_stay(void **state) {
    (void)state;
    enum {
        CLASSES = 20000
    };
    static struct loader loader;
    struct counter_table *table = counters_acquire(1, "main");
    uint32_t highest = 0;
    for (int i = 0; i < CLASSES; i++) {
        ledger_sweep(&loaders, publish);
        uint32_t site = load_class(i, &loader);
        highest = site > highest ? site : highest;
        assert_true(count(table, site));
        assert_false(count_in_cell(table, site));
        hot_promote((struct counter_key){.site = site}, counters_instance_shape(INSTANCE_SIZE), publish, NULL);
        assert_true(count_in_cell(table, site));
    }
    size_t chunks = 0;
    for (const struct counter_chunk *chunk = table->chunks; chunk; chunk = chunk->next)
        chunks++;
    assert_in_range(highest, 1, 8 * 1000);
    assert_in_range(chunks * COUNTERS_PER_CHUNK, 1, 2000);
    assert_in_range(hot_slot_limit(), 1, 1000);
    assert_int_equal(total().objects, 2 * CLASSES);
    assert_int_equal(total().bytes, 2 * CLASSES * INSTANCE_SIZE);
    ledger_thread_ended(table);
}

enum {
    ENOUGH_TO_SWEEP = 1000
};

static void ignore_record(const struct class_record *record, void *context) {
    (void)record;
    (void)context;
}

static size_t interruptions;

// Hangs if the thread that it interrupts holds a lock that it needs.
static void load_sweep_and_report(void) {
    static struct loader loader;
    load_class(-2, &loader);
    ledger_sweep(&loaders, publish);
    registry_visit(ignore_record, NULL);
    total();
    interruptions++;
}

static void a_thread_suspended_in_the_jvm_holds_up_no_other(void **state) {
    (void)state;
    static struct loader loader;
    meanwhile = load_sweep_and_report;
    for (int i = 0; i < ENOUGH_TO_SWEEP; i++) {
        ledger_sweep(&loaders, publish);
        struct counter_key key = {.site = load_class(i / 2, &loader)};
        hot_promote(key, counters_instance_shape(INSTANCE_SIZE), publish, NULL);
    }
    meanwhile = NULL;
    assert_true(interruptions > ENOUGH_TO_SWEEP && loader.releases > 0);
}

static void load_until_swept(void) {
    static struct loader loader;
    for (int i = 0; i < ENOUGH_TO_SWEEP; i++) {
        load_class(i, &loader);
        ledger_sweep(&loaders, publish);
    }
}

static void a_sweep_spares_a_loader_that_is_being_compared(void **state) {
    (void)state;
    static struct loader compared, other;
    load_class(-3, &compared);
    meanwhile = load_until_swept;
    load_class(-3, &other);
    meanwhile = NULL;
    assert_int_equal(compared.releases, 0);
    load_until_swept();
    assert_int_equal(compared.releases, 1);
}

static void what_has_no_counter_or_name_is_folded_and_noted(void **state) {
    (void)state;
    struct counter_table *table = counters_acquire(1, "main");
    assert_true(count(table, UNNAMEABLE));
    ledger_add_folded(100);
    struct snapshot *snapshot = drained();
    assert_string_equal(snapshot->rows->key.type, LEDGER_FOLDED);
    assert_int_equal(snapshot->rows->totals.objects, 2);
    assert_int_equal(snapshot->rows->totals.bytes, 100 + INSTANCE_SIZE);
    assert_non_null(strstr(snapshot->notes->text, LEDGER_FOLDED));
    snapshot_free(snapshot);
    ledger_thread_ended(table);
}

static void one_damaged_thread_name_takes_one_place_among_the_names(void **state) {
    (void)state;
    assert_true(ledger_open(name_row, true));
    struct counter_table *cut = counters_acquire(1, "cut short in \xc3");
    for (uint32_t i = 0; i < LEDGER_MOST_THREAD_NAMES; i++)
        assert_true(count(cut, 100 + i));
    ledger_thread_ended(cut);
    struct counter_table *later = counters_acquire(2, "later");
    assert_true(count(later, 100));
    ledger_thread_ended(later);
    struct snapshot *snapshot = drained();
    assert_int_equal(HASH_COUNT(snapshot->rows), 2);
    assert_string_equal(snapshot->rows->key.thread, "cut short in ?");
    assert_string_equal(((const struct row *)snapshot->rows->hh.next)->key.thread, "later");
    snapshot_free(snapshot);
}

static void a_full_table_refuses_new_counters_until_one_is_retired(void **state) {
    (void)state;
    struct counter_table *table = counters_acquire(1, "main");
    for (uint32_t i = 0; i < COUNTERS_PER_THREAD; i++)
        assert_true(count(table, 100 + i));
    assert_false(count(table, 99));
    assert_true(count(table, 100));
    counters_retire(counters_find(table, (struct counter_key){.site = 100}));
    assert_true(count(table, 99));
    assert_false(count(table, 98));
    counters_release(table);
}

static void a_redefined_class_does_not_pass_for_another(void **state) {
    (void)state;
    const struct stamped_type *first = stamps_intern("A", 16);
    assert_ptr_equal(stamps_intern("A", 16), first);
    assert_ptr_not_equal(stamps_intern("A", 24), first);
    const struct stamped_type *last = stamps_intern("B", 16);
    assert_ptr_equal(stamps_find(last->stamp), last);
    for (int32_t redefinitions = 1; redefinitions < 2000; redefinitions++) {
        assert_null(stamps_find(last->stamp + redefinitions));
        assert_null(stamps_find(redefinitions - 1));
        assert_ptr_equal(stamps_find_moved(last->stamp + redefinitions), last);
        assert_null(stamps_find_moved(redefinitions - 1));
    }
}

#define LEDGER_TEST(test) cmocka_unit_test_setup_teardown(test, open_ledger, close_ledger)

int main(void) {
    const struct CMUnitTest tests[] = {
        LEDGER_TEST(array_sizes_round_up_to_the_alignment),
        LEDGER_TEST(nothing_is_lost_while_threads_grow_and_end_under_a_collector),
        LEDGER_TEST(a_class_keeps_its_numbers_only_in_its_own_loader),
        LEDGER_TEST(memory_follows_live_classes_and_totals_stay),
        LEDGER_TEST(a_thread_suspended_in_the_jvm_holds_up_no_other),
        LEDGER_TEST(a_sweep_spares_a_loader_that_is_being_compared),
        LEDGER_TEST(what_has_no_counter_or_name_is_folded_and_noted),
        cmocka_unit_test_teardown(one_damaged_thread_name_takes_one_place_among_the_names, close_ledger),
        LEDGER_TEST(a_full_table_refuses_new_counters_until_one_is_retired),
        cmocka_unit_test(a_redefined_class_does_not_pass_for_another),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
