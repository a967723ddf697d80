// The open calls of operations, and the sizes that they come to.
#include "runtime/operations/open_calls.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum {
    THREADS = 4,
    CALLS_A_THREAD = 20000,
};

static struct call_sizes *sizes, *others;

static int set_up(void **state) {
    (void)state;
    sizes = call_sizes_new();
    others = call_sizes_new();
    return !(sizes && others && open_calls_start());
}

static int tear_down(void **state) {
    (void)state;
    open_calls_stop();
    free(sizes);
    free(others);
    return 0;
}

static void keep_largest(uint64_t bytes, uint64_t calls, void *context) {
    uint64_t *largest = context;
    *largest = calls && bytes > *largest ? bytes : *largest;
}

static void assert_totals(const struct call_sizes *of, uint64_t outermost, uint64_t nested, uint64_t bytes) {
    struct call_totals totals = call_sizes_read(of, keep_largest, &(uint64_t){0});
    assert_int_equal(totals.outermost_calls, outermost);
    assert_int_equal(totals.nested_calls, nested);
    assert_int_equal(totals.bytes, bytes);
}

static void an_outer_end_closes_calls_whose_ends_were_missed(void **state) {
    (void)state;
    uint32_t outer = open_calls_enter(sizes, 0, 100);
    open_calls_enter(others, 64, 110); // shares a bit with operation 0, and is still not nested in it
    uint32_t inner = open_calls_enter(sizes, 0, 120);
    open_calls_leave(outer, 150);
    open_calls_leave(inner, 900);
    open_calls_leave(outer, 900);
    assert_totals(sizes, 1, 1, 50);
    assert_totals(others, 1, 0, 40);
}

static void a_call_from_an_earlier_run_ends_nothing(void **state) {
    (void)state;
    uint32_t stale = open_calls_enter(sizes, 0, 100);
    open_calls_stop();
    assert_int_equal(open_calls_enter(sizes, 0, 100), 0);
    assert_true(open_calls_start());
    uint32_t fresh = open_calls_enter(sizes, 0, 200);
    open_calls_leave(stale, 210);
    open_calls_leave(fresh, 230);
    assert_totals(sizes, 1, 0, 30);
}

static void *finish_on_another_carrier(void *ticket) {
    open_calls_mount(7, 5);
    open_calls_leave(*(uint32_t *)ticket, 25);
    open_calls_unmount(7, 25);
    return NULL;
}

static void a_virtual_thread_takes_its_calls_along(void **state) {
    (void)state;
    open_calls_mount(7, 1000);
    uint32_t moving = open_calls_enter(sizes, 0, 1010);
    open_calls_unmount(7, 1110);
    open_calls_mount(8, 1200);
    open_calls_leave(open_calls_enter(sizes, 0, 1200), 1203);
    open_calls_unmount(8, 1300);
    pthread_t carrier;
    assert_int_equal(pthread_create(&carrier, NULL, finish_on_another_carrier, &moving), 0);
    pthread_join(carrier, NULL);
    assert_totals(sizes, 2, 0, 100 + 20 + 3);
}

static void sizes_past_the_exact_ones_are_rounded_up_by_under_a_percent(void **state) {
    (void)state;
    for (uint64_t bytes = 0; bytes < CALL_SIZES_EXACT; bytes++)
        call_sizes_add(sizes, bytes);
    for (uint64_t bytes = CALL_SIZES_EXACT; bytes < UINT64_MAX / 2; bytes += bytes / 3 + 1) {
        call_sizes_add(sizes, bytes);
        uint64_t largest = 0;
        assert_int_equal(call_sizes_read(sizes, keep_largest, &largest).maximum, bytes);
        assert_in_range(largest, bytes, bytes + bytes / 100);
    }
}

static void *add_many(void *unused) {
    for (uint64_t bytes = 1; bytes <= CALLS_A_THREAD; bytes++)
        call_sizes_add(sizes, bytes);
    return unused;
}

static void threads_lose_no_call(void **state) {
    (void)state;
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, add_many, NULL), 0);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    uint64_t calls = (uint64_t)THREADS * CALLS_A_THREAD;
    assert_totals(sizes, calls, 0, calls * (CALLS_A_THREAD + 1) / 2);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(an_outer_end_closes_calls_whose_ends_were_missed),
        TEST(a_call_from_an_earlier_run_ends_nothing),
        TEST(a_virtual_thread_takes_its_calls_along),
        TEST(sizes_past_the_exact_ones_are_rounded_up_by_under_a_percent),
        TEST(threads_lose_no_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
