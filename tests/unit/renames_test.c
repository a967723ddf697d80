// Counts stay under the name that their thread had when it made them, however the ledger's readings fall.
#include "runtime/counting/ledger.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

enum {
    ARRAY_SITE = 1,
    CELL_SITE,
    FIRST_PLAIN_SITE,
    ROUNDS = 20000,
};

static const int32_t bounds[] = {4};
static uint64_t heard_of_alpha;
static _Atomic bool finished;

static bool name_row(struct counter_key key, struct snapshot *names, struct row_key *row) {
    *row = (struct row_key){.type = snapshot_intern(names, "Item"), .site = {snapshot_intern(names, "run"), key.site}};
    return true;
}

static void hear(void *context, const struct row *row, const char *thread, struct totals gain) {
    (void)context;
    (void)row;
    heard_of_alpha += strcmp(thread, "alpha") == 0 ? gain.objects : 0;
}

static void ignore_entry(void *context, uint32_t index, uint64_t entry) {
    (void)context;
    (void)index;
    (void)entry;
}

static int open_ledger(void **state) {
    (void)state;
    heard_of_alpha = 0;
    hot_promote((struct counter_key){.site = CELL_SITE}, counters_instance_shape(16), ignore_entry, NULL);
    bool opened = ledger_open(name_row, true);
    ledger_listen(&(struct ledger_listener){hear, NULL});
    return !opened;
}

static int close_ledger(void **state) {
    (void)state;
    ledger_listen(NULL);
    ledger_close();
    return 0;
}

static void count(struct counter_table *table, uint32_t site, uint32_t length) {
    struct counter_key key = {.site = site};
    struct counter *counter = counters_find(table, key);
    if (!counter)
        counter = counters_insert(table, key, counters_array_shape(16, 0), bounds, site == ARRAY_SITE);
    counters_add(table, counter, length);
}

static void count_as(struct counter_table *table, const char *name, uint32_t times) {
    ledger_rename_self(table, name);
    for (uint32_t i = 0; i < times; i++) {
        count(table, ARRAY_SITE, times);
        table->cells[0].objects++;
    }
}

static void *alternate(void *unused) {
    struct counter_table *table = counters_acquire(1, "worker");
    for (int round = 0; round < ROUNDS; round++) {
        count_as(table, "alpha", 1);
        count_as(table, "beta", 10);
    }
    ledger_thread_ended(table);
    finished = true;
    return unused;
}

static struct snapshot *drained(void) {
    struct snapshot *snapshot = snapshot_new();
    ledger_lock();
    ledger_drain_all();
    assert_true(ledger_copy(snapshot));
    ledger_unlock();
    return snapshot;
}

static uint64_t objects_of(const struct snapshot *snapshot, const char *thread, uint32_t site) {
    const struct row *row =
        snapshot_find(snapshot, &(struct row_key){.type = "Item", .site = {"run", site}, .thread = thread});
    return row ? row->totals.objects : 0;
}

static void assert_histograms_add_up(const struct snapshot *snapshot) {
    for (const struct row *row = snapshot->rows; row; row = row->hh.next) {
        if (row->key.site.line == ARRAY_SITE) {
            assert_int_equal(row->histogram[strcmp(row->key.thread, "beta") == 0], row->totals.objects);
            assert_int_equal(row->histogram[0] + row->histogram[1], row->totals.objects);
        }
    }
}

static void a_thread_renames_itself_under_a_busy_collector(void **state) {
    (void)state;
    pthread_t worker;
    assert_int_equal(pthread_create(&worker, NULL, alternate, NULL), 0);
    for (uint32_t now_ms = 0; !finished; now_ms += 20) {
        ledger_lock();
        ledger_drain_active(now_ms);
        ledger_unlock();
        struct snapshot *meanwhile = drained();
        assert_histograms_add_up(meanwhile);
        snapshot_free(meanwhile);
    }
    pthread_join(worker, NULL);
    struct snapshot *snapshot = drained();
    assert_histograms_add_up(snapshot);
    for (uint32_t site = ARRAY_SITE; site <= CELL_SITE; site++) {
        assert_int_equal(objects_of(snapshot, "alpha", site), ROUNDS);
        assert_int_equal(objects_of(snapshot, "beta", site), 10 * ROUNDS);
    }
    assert_int_equal(heard_of_alpha, 2 * ROUNDS);
    snapshot_free(snapshot);
}

// It would hang if the renaming needed the lock.
static void a_thread_renames_itself_during_a_dump(void **state) {
    (void)state;
    struct counter_table *table = counters_acquire(1, "main");
    ledger_lock();
    count_as(table, "alpha", 2);
    count_as(table, "beta", 5);
    ledger_unlock();
    ledger_rename_other(table, 1, "gamma");
    count(table, FIRST_PLAIN_SITE, 0);
    ledger_thread_ended(table);
    struct snapshot *snapshot = drained();
    assert_int_equal(objects_of(snapshot, "alpha", ARRAY_SITE), 2);
    assert_int_equal(objects_of(snapshot, "beta", CELL_SITE), 5);
    assert_int_equal(objects_of(snapshot, "gamma", FIRST_PLAIN_SITE), 1);
    assert_int_equal(HASH_COUNT(snapshot->rows), 5);
    snapshot_free(snapshot);
}

static void a_name_for_each_request_folds_into_a_family(void **state) {
    (void)state;
    enum {
        REQUESTS = 1000,
        SITES = 200
    };
    struct counter_table *table = counters_acquire(1, "main");
    for (int request = 0; request <= REQUESTS; request++) {
        char name[32];
        (void)snprintf(name, sizeof name, "request-%d", request % REQUESTS);
        ledger_rename_self(table, name);
        for (uint32_t i = 0; i < SITES; i++)
            count(table, FIRST_PLAIN_SITE + i, 0);
    }
    ledger_thread_ended(table);
    struct snapshot *snapshot = drained();
    uint64_t own_names = HASH_COUNT(snapshot->rows) / SITES - 1;
    assert_in_range(own_names, 100, 200);
    assert_int_equal(objects_of(snapshot, "request-0", FIRST_PLAIN_SITE), 2);
    assert_int_equal(objects_of(snapshot, "request-*", FIRST_PLAIN_SITE), REQUESTS - own_names);
    assert_int_equal(snapshot_totals(snapshot).objects, (REQUESTS + 1) * SITES);
    assert_string_equal(snapshot->notes->text, LEDGER_THREADS_FOLDED);
    snapshot_free(snapshot);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_thread_renames_itself_under_a_busy_collector, open_ledger, close_ledger),
        cmocka_unit_test_setup_teardown(a_thread_renames_itself_during_a_dump, open_ledger, close_ledger),
        cmocka_unit_test_setup_teardown(a_name_for_each_request_folds_into_a_family, open_ledger, close_ledger),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
