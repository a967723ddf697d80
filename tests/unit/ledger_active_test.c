// The timeline's quick reading: it passes over what is idle, and misses nothing that wakes.
#include "runtime/counting/ledger.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static uint64_t heard;

static bool name_row(struct counter_key key, struct snapshot *names, struct row_key *row) {
    *row = (struct row_key){.type = snapshot_intern(names, "Item"), .site = {snapshot_intern(names, "run"), key.site}};
    return true;
}

static void hear(void *context, const struct row *row, const char *thread, struct totals gain) {
    (void)context;
    (void)row;
    (void)thread;
    heard += gain.objects;
}

static void only_awake_counters_of_watched_tables_are_visited(void **state) {
    (void)state;
    assert_true(ledger_open(name_row, false));
    ledger_listen(&(struct ledger_listener){hear, NULL});
    struct counter_table *table = counters_acquire(1, "main");
    struct counter *counter =
        counters_insert(table, (struct counter_key){.site = 1}, counters_instance_shape(16), NULL, 0);
    ledger_lock();

    counters_add(table, counter, 0);
    ledger_drain_active(0);
    assert_int_equal(heard, 1);
    counter->objects++; // as a probe does
    ledger_drain_active(1);
    assert_int_equal(heard, 2);

    ledger_drain_active(1000);
    assert_false(table->watched);
    counter->objects++;
    ledger_drain_active(1001);
    assert_int_equal(heard, 2);

    counters_add(table, counter, 0);
    ledger_drain_active(1002);
    assert_int_equal(heard, 4);
    ledger_unlock();
    ledger_listen(NULL);
    ledger_close();
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_awake_counters_of_watched_tables_are_visited)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
