// The weights of samples, the scaling of counters, and what carries samples out of signal handlers.
#include "agent/clock/pacer.h"
#include "agent/clock/perf_event.h"
#include "agent/collectors/cpu/thread_kinds.h"
#include "agent/frames/method_numbers.h"
#include "agent/frames/sample_queue.h"
#include "runtime/cpu/cpu_table.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define MILLISECOND INT64_C(1000000)
#define PERIOD (10 * MILLISECOND)

// Runs one thread, whose signals come up to `lateness` late. Returns the sum of its samples, and leaves `last` as it
// ends.
static int64_t run_thread(int64_t life, int64_t lateness, struct pacer *last, uint64_t *random) {
    struct pacer pacer = pacer_begin(PERIOD, 0, -last->charged, last->due - last->charged, *random);
    int64_t sampled = 0;
    for (int64_t now = 0; (now += pacer_set_alarm(&pacer, now) + pacer_random(random, lateness)) < life;) {
        struct pacer_share share = pacer_take(&pacer, now);
        assert_true(share.first > 0);
        sampled += share.first + share.repeats;
        pacer_plan(&pacer);
    }
    pacer_skip(&pacer, -life);
    *last = pacer;
    return sampled;
}

static void late_signals_lose_no_time(void **state) {
    (void)state;
    uint64_t random = 1;
    for (int64_t lateness = 1; lateness < 10 * PERIOD; lateness *= 7) {
        struct pacer last = {.due = PERIOD};
        int64_t sampled = run_thread(1000 * PERIOD, lateness, &last, &random);
        assert_in_range(sampled, 998 * PERIOD - lateness, 1001 * PERIOD);
    }
}

static void short_threads_get_their_shares(void **state) {
    (void)state;
    uint64_t random = 2;
    struct pacer last = {.due = PERIOD};
    int64_t sampled[2] = {0};
    for (int i = 0; i < 20000; i++)
        sampled[i % 2] += run_thread(i % 2 ? 3 * MILLISECOND : MILLISECOND, 1, &last, &random);
    assert_in_range(sampled[0], 9300 * MILLISECOND, 10700 * MILLISECOND);
    assert_in_range(sampled[0] + sampled[1], 40000 * MILLISECOND - 2 * PERIOD, 40000 * MILLISECOND);
}

static void an_early_signal_takes_nothing(void **state) {
    (void)state;
    struct pacer pacer = pacer_begin(PERIOD, 0, 0, PERIOD, 3);
    assert_int_equal(pacer_set_alarm(&pacer, 0), PERIOD);
    assert_int_equal(pacer_take(&pacer, PERIOD / 2).first, 0);
    assert_int_equal(pacer_set_alarm(&pacer, PERIOD / 2), PERIOD / 2);
    assert_int_equal(pacer_take(&pacer, PERIOD).first, PERIOD);
}

static void counters_that_take_turns_are_scaled(void **state) {
    (void)state;
    assert_int_equal(perf_reading_scaled((struct perf_reading){700, 50, 50}), 700);
    assert_int_equal(perf_reading_scaled((struct perf_reading){700, 200, 50}), 2800);
    assert_int_equal(perf_reading_scaled((struct perf_reading){1, 3, 2}), 1);
    assert_int_equal(perf_reading_scaled((struct perf_reading){0, 200, 0}), 0);
    // A day of cycles, counted a third of the time: the product needs more than 64 bits.
    uint64_t day_ns = 86400 * UINT64_C(1000000000);
    assert_int_equal(perf_reading_scaled((struct perf_reading){day_ns, day_ns, day_ns / 3}), 3 * day_ns);
    assert_int_equal(perf_reading_scaled((struct perf_reading){UINT64_MAX, UINT64_MAX, 1}), INT64_MAX);
}

enum {
    WRITERS = 4,
    RECORDS = 3000,
    LONGEST = 61,
};

struct test_record {
    int writer, serial;
    unsigned char filling[LONGEST];
};

static struct sample_queue *queue;

static void *write_records(void *writer) {
    for (int serial = 0; serial < RECORDS; serial++) {
        struct test_record record = {(int)(intptr_t)writer, serial, {0}};
        memset(record.filling, serial, sizeof record.filling);
        while (!sample_queue_put(queue, &record, offsetof(struct test_record, filling) + (size_t)serial % LONGEST))
            sched_yield();
    }
    return NULL;
}

static void the_queue_keeps_every_record_whole_and_in_order(void **state) {
    (void)state;
    queue = sample_queue_new(1 << 15);
    pthread_t writers[WRITERS];
    int expected[WRITERS] = {0};
    for (intptr_t i = 0; i < WRITERS; i++)
        assert_int_equal(pthread_create(&writers[i], NULL, write_records, (void *)i), 0);
    struct test_record record;
    for (int taken = 0; taken < WRITERS * RECORDS; taken++) {
        while (!sample_queue_take(queue, &record))
            sched_yield();
        assert_int_equal(record.serial, expected[record.writer]++);
        for (int i = 0; i < record.serial % LONGEST; i++)
            assert_int_equal(record.filling[i], record.serial % 256);
    }
    for (size_t i = 0; i < WRITERS; i++)
        pthread_join(writers[i], NULL);
    assert_false(sample_queue_take(queue, &record));
    size_t held = 0;
    while (sample_queue_put(queue, &record, 56))
        held++;
    assert_int_equal(held, (1 << 15) / 64);
    sample_queue_free(queue);
}

static uint16_t number_of(struct method_numbers *numbers, int serial) {
    struct vm_method_name name = {0};
    name.length = (uint16_t)(snprintf(name.text, sizeof name.text, "Class%d", serial) + 1);
    uint16_t number = method_numbers_find(numbers, &name);
    if (number != METHOD_NUMBERS_NONE)
        assert_string_equal(method_numbers_name(numbers, number)->text, name.text);
    return number;
}

static void a_full_table_of_methods_still_knows_the_old_ones(void **state) {
    (void)state;
    struct method_numbers *numbers = method_numbers_new();
    uint16_t first = number_of(numbers, 0);
    int count = 1;
    while (number_of(numbers, count) != METHOD_NUMBERS_NONE)
        count++;
    assert_in_range(count, 57000, METHOD_NUMBERS_MOST);
    assert_int_equal(number_of(numbers, 0), first);
    method_numbers_free(numbers);
}

static void threads_are_known_by_name(void **state) {
    (void)state;
    assert_string_equal(thread_kinds_find("GC Thread#12", false).location, CPU_COLLECTOR);
    assert_string_equal(thread_kinds_find("GC Thread#12", false).label, "<GC Thread>");
    assert_string_equal(thread_kinds_find("C2 CompilerThre", true).location, CPU_COMPILER);
    assert_string_equal(thread_kinds_find("java", true).location, CPU_COLLECTOR);
    assert_string_equal(thread_kinds_find("rocksdb:low", false).location, CPU_NATIVE_THREADS);
    assert_string_equal(thread_kinds_find("7", false).label, "<unnamed>");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(late_signals_lose_no_time),
        cmocka_unit_test(short_threads_get_their_shares),
        cmocka_unit_test(an_early_signal_takes_nothing),
        cmocka_unit_test(counters_that_take_turns_are_scaled),
        cmocka_unit_test(the_queue_keeps_every_record_whole_and_in_order),
        cmocka_unit_test(a_full_table_of_methods_still_knows_the_old_ones),
        cmocka_unit_test(threads_are_known_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
