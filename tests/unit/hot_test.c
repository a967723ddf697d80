// Slots: no pair passes for another, and marks lead to the slots of their sites alone.
#include "runtime/counting/hot.h"
#include "runtime/counting/marks.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void pairs_that_share_an_entry_have_different_keys(void **state) {
    (void)state;
    static const struct counter_key keys[] = {
        {1, 0, 0}, {40000, 7, 0}, {(1 << COUNTERS_SITE_BITS) - 1, CALLER_PINNED | CALLER_IN_CHAIN | 5, 0}};
    for (const struct counter_key *key = keys; key < keys + sizeof keys / sizeof keys[0]; key++) {
        assert_int_equal(hot_entry_key(*key) % (COUNTERS_CELLS * sizeof(struct counter_cell)), 0);
        assert_int_not_equal(hot_entry_key(*key), 0);
        for (int bit = 0; bit < COUNTERS_SITE_BITS; bit++) {
            struct counter_key other = {key->site ^ 1U << bit, key->caller, 0};
            assert_true(hot_entry_index(other) != hot_entry_index(*key) || hot_entry_key(other) != hot_entry_key(*key));
            other.stamp = (int32_t)(hot_entry_index(*key) - hot_entry_index(other)) - (1 << HOT_ENTRY_BITS);
            assert_int_equal(hot_entry_index(other), hot_entry_index(*key));
            assert_int_not_equal(hot_entry_key(other), hot_entry_key(*key));
        }
        for (uint32_t bit = 1; bit <= CALLER_PINNED; bit <<= 1)
            assert_int_not_equal(hot_entry_key((struct counter_key){key->site, key->caller ^ bit, 0}),
                                 hot_entry_key(*key));
    }
}

static uint32_t visited;
static const struct counter_table *visited_table;

static void note_slots(struct counter_table *table, const uint16_t *slots, size_t count) {
    for (size_t i = 0; i < count; i++) {
        assert_true(visited < 1U << slots[i]);
        visited |= 1U << slots[i];
    }
    visited_table = table;
}

static uint32_t slots_visited(void) {
    visited = 0;
    marks_visit(note_slots);
    return visited;
}

static void a_mark_leads_once_to_the_slots_of_its_sites(void **state) {
    (void)state;
    assert_non_null(counters_acquire(1, "idle"));
    struct counter_table *busy = counters_acquire(2, "busy");
    marks_add_slot(0, 7);
    marks_add_slot(1, 8);
    marks_add_slot(2, 7 + MARKS_PER_TABLE);
    marks_add_slot(3, 7);
    assert_int_equal(slots_visited(), 0);

    busy->marks[7] = 1;
    assert_int_equal(slots_visited(), 1 << 0 | 1 << 2 | 1 << 3);
    assert_ptr_equal(visited_table, busy);
    assert_int_equal(slots_visited(), 0);

    marks_remove_slot(2, 7 + MARKS_PER_TABLE);
    busy->marks[7] = 1;
    assert_int_equal(slots_visited(), 1 << 0 | 1 << 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(pairs_that_share_an_entry_have_different_keys),
                                       cmocka_unit_test(a_mark_leads_once_to_the_slots_of_its_sites)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
