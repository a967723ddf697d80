#include "runtime/offheap/offheap_tables.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum {
    BLOCK = 64 << 10,
    STEPS = 400,
    STEP_MS = 25,
    END_MS = STEPS * STEP_MS,
};

static const struct row_key line = {.site = {"Main.work", 7}};

static void the_ledger_agrees_with_a_plain_array(void **state) {
    (void)state;
    static uint64_t sizes[5000];
    struct offheap_ledger *ledger = offheap_ledger_new();
    uint16_t account = offheap_ledger_account(ledger, OFFHEAP_UNSAFE, line);
    uint64_t held = 0, taken = 0;
    unsigned seed = 27;
    for (uint64_t step = 0; step < 200000; step++) {
        size_t i = (size_t)rand_r(&seed) % (sizeof sizes / sizeof *sizes);
        uint64_t key = 16 * (i + 1), bytes = rand_r(&seed) % 2 ? 1 + (uint64_t)rand_r(&seed) % 1000 : 0;
        if (bytes)
            offheap_ledger_take(ledger, account, key, bytes, (struct offheap_moment){step / 10, 0});
        else
            assert_int_equal(sizes[i], offheap_ledger_release(ledger, key, false, step / 10).bytes);
        held += bytes - sizes[i];
        taken += sizes[i] = bytes;
        assert_int_equal(held, ledger->accounts[account]->held);
    }
    assert_int_equal(taken, ledger->accounts[account]->taken);
    offheap_ledger_free(ledger);
}

static void past_its_bounds_it_still_counts_what_is_taken(void **state) {
    (void)state;
    struct offheap_ledger *ledger = offheap_ledger_new();
    for (uint32_t i = 1; i <= HELD_BLOCKS_MOST + 5; i++) {
        struct row_key key = {.site = {"Main.work", i % (2 * OFFHEAP_MOST_ACCOUNTS)}};
        offheap_ledger_take(ledger, offheap_ledger_account(ledger, OFFHEAP_UNSAFE, key), i, 1,
                            (struct offheap_moment){0});
    }
    struct snapshot *snapshot = snapshot_new();
    assert_true(offheap_tables_fill(ledger, &(struct offheap_setting){0}, snapshot));
    uint64_t totals[OFFHEAP_MEASURES] = {0};
    for (const struct table_row *row = snapshot_table(snapshot, "offheap")->rows; row; row = row->hh.next)
        for (size_t i = 0; i < OFFHEAP_MEASURES; i++)
            totals[i] += row->figures[i].value;
    assert_int_equal(HELD_BLOCKS_MOST + 5, totals[OFFHEAP_TAKEN]);
    assert_int_equal(HELD_BLOCKS_MOST, totals[OFFHEAP_HELD]);
    assert_non_null(snapshot->notes);
    snapshot_free(snapshot);
    offheap_ledger_free(ledger);
}

// A habit says how many blocks a line holds after each step. It takes two in each, and releases the oldest.
typedef unsigned habit(unsigned step);

static uint64_t judged(habit *holds, enum offheap_kind kind, uint64_t whole_ms, enum offheap_verdict_measure measure) {
    struct offheap_ledger *ledger = offheap_ledger_new();
    uint16_t account = offheap_ledger_account(ledger, kind, line);
    uint64_t oldest = 1, next = 1;
    for (unsigned step = 1; step <= STEPS; step++) {
        struct offheap_moment now = {(uint64_t)step * STEP_MS, step};
        offheap_ledger_take(ledger, account, next++, BLOCK, now);
        offheap_ledger_take(ledger, account, next++, BLOCK, now);
        while (next - oldest > holds(step))
            offheap_ledger_release(ledger, oldest++, false, now.ms);
    }
    struct snapshot *snapshot = snapshot_new();
    struct offheap_setting setting = {.now = {END_MS, STEPS}, .collections = {whole_ms, whole_ms}};
    assert_true(offheap_tables_fill(ledger, &setting, snapshot));
    const struct measure_table *verdicts = snapshot_table(snapshot, OFFHEAP_VERDICTS);
    uint64_t figure = verdicts ? verdicts->rows->figures[measure].value : 0;
    snapshot_free(snapshot);
    offheap_ledger_free(ledger);
    return figure;
}

static unsigned keeps_all(unsigned step) {
    return 2 * step;
}

static unsigned falls_behind(unsigned step) {
    return step;
}

static unsigned leaks_late(unsigned step) {
    return step < STEPS / 2 ? 0 : step - STEPS / 2;
}

static unsigned fills_a_pool(unsigned step) {
    return step < STEPS / 2 ? step : STEPS / 2;
}

static unsigned fills_a_cache(unsigned step) {
    return 200 * step / (step + 100);
}

static unsigned works_in_batches(unsigned step) {
    return step % 135;
}

static void steady_growth_is_a_leak(void **state) {
    (void)state;
    assert_int_equal(2 * STEPS * BLOCK, judged(keeps_all, OFFHEAP_UNSAFE, 0, OFFHEAP_LEAKING));
    assert_int_equal(STEPS * BLOCK, judged(falls_behind, OFFHEAP_UNSAFE, 0, OFFHEAP_LEAKING));
    assert_in_range(judged(leaks_late, OFFHEAP_UNSAFE, 0, OFFHEAP_LEAKING), 180 * BLOCK, 200 * BLOCK);
    uint64_t per_hour = 3600ULL * 1000 / STEP_MS * BLOCK;
    assert_in_range(judged(falls_behind, OFFHEAP_UNSAFE, 0, OFFHEAP_GROWTH), per_hour / 10 * 9, per_hour / 10 * 11);
}

static void bounded_memory_is_none(void **state) {
    (void)state;
    assert_int_equal(0, judged(fills_a_pool, OFFHEAP_UNSAFE, 0, OFFHEAP_GROWTH));
    assert_int_equal(0, judged(fills_a_cache, OFFHEAP_UNSAFE, 0, OFFHEAP_GROWTH));
    assert_int_equal(0, judged(works_in_batches, OFFHEAP_UNSAFE, 0, OFFHEAP_GROWTH));
}

static void direct_buffers_wait_for_a_whole_collection(void **state) {
    (void)state;
    assert_int_equal(0, judged(keeps_all, OFFHEAP_DIRECT_BUFFER, 0, OFFHEAP_LEAKING));
    assert_int_equal(2 * STEPS * BLOCK, judged(keeps_all, OFFHEAP_DIRECT_BUFFER, 0, OFFHEAP_UNSETTLED));
    assert_int_equal(2 * STEPS * BLOCK, judged(keeps_all, OFFHEAP_DIRECT_BUFFER, END_MS / 2, OFFHEAP_LEAKING));
    assert_int_equal(0, judged(fills_a_pool, OFFHEAP_DIRECT_BUFFER, END_MS / 2, OFFHEAP_LEAKING));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_ledger_agrees_with_a_plain_array),
        cmocka_unit_test(past_its_bounds_it_still_counts_what_is_taken),
        cmocka_unit_test(steady_growth_is_a_leak),
        cmocka_unit_test(bounded_memory_is_none),
        cmocka_unit_test(direct_buffers_wait_for_a_whole_collection),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
