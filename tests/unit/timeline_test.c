#include "runtime/base/time_series.h"
#include "runtime/formats/timeline_json.h"
#include "runtime/model/timeline.h"
#include "runtime/sampling/pace.h"

#include <json-c/json.h>
#include <malloc.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define US UINT64_C(1000)
#define MS UINT64_C(1000000)

static const struct place steady = {"app.Main.steady", 10}, burst = {"app.Main.burst", 20};

static void record(struct timeline *timeline, struct place location, uint64_t bytes, uint64_t length) {
    timeline_add(timeline, location, "main", (struct totals){1, bytes});
    assert_true(timeline_close_slice(timeline, timeline_end(timeline) + length, NULL));
}

// The bytes of the slices that lie wholly in a range; of one method, or of all for NULL.
static uint64_t bytes_within(const struct timeline *timeline, const char *method, uint64_t start, uint64_t end) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < timeline_slice_count(timeline); i++) {
        const struct timeline_slice *slice = timeline_slice(timeline, i);
        assert_int_equal(slice->start, i ? timeline_slice(timeline, i - 1)->end : 0);
        assert_true(slice->cell_count <= TIMELINE_MAX_CELLS);
        for (size_t c = 0; c < slice->cell_count && slice->start >= start && slice->end <= end; c++)
            if (!method || strcmp(method, slice->cells[c].location->method) == 0)
                bytes += slice->cells[c].totals.bytes;
    }
    return bytes;
}

static char *json_of(const struct timeline *timeline) {
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    assert_true(timeline_write_json(out, timeline));
    assert_int_equal(fclose(out), 0);
    return text;
}

static struct timeline *parse(const char *text, struct problem *problem) {
    struct json_object *json = json_tokener_parse(text);
    struct timeline *timeline = timeline_from_json(json, problem);
    json_object_put(json);
    return timeline;
}

static void an_old_burst_keeps_its_edges_and_peak_in_a_long_noisy_run(void **state) {
    (void)state;
    struct timeline *timeline = timeline_new(0, 50 * US);
    unsigned seed = 1;
    uint64_t steady_bytes = 0;
    for (int reading = 0; reading < 200000; reading++) {
        if (reading >= 20000 && reading < 20020) {
            record(timeline, burst, reading == 20007 ? 300000 : 200000, 50 * US);
        } else {
            uint64_t bytes = (uint64_t)rand_r(&seed) % 20000;
            steady_bytes += bytes;
            record(timeline, steady, bytes, 50 * US);
        }
    }
    assert_int_equal(timeline_slice_count(timeline), TIMELINE_MAX_SLICES);
    assert_int_equal(timeline_end(timeline), 10000 * MS);
    assert_int_equal(bytes_within(timeline, steady.method, 0, UINT64_MAX), steady_bytes);
    assert_int_equal(bytes_within(timeline, burst.method, 1000 * MS, 1001 * MS), 4100000);
    const struct timeline_peak *peak = &timeline_slice(timeline, timeline_find(timeline, 20007 * (50 * US)))->peak;
    assert_int_equal(peak->start, 20007 * (50 * US));
    assert_int_equal(peak->bytes, 300000);
    assert_int_equal(timeline_slice(timeline, TIMELINE_MAX_SLICES - 1000)->start, 10000 * MS - 1000 * (50 * US));
    timeline_free(timeline);
}

static void memory_is_bounded_whatever_the_names(void **state) {
    (void)state;
    size_t before = mallinfo2().uordblks + mallinfo2().hblkhd;
    struct timeline *timeline = timeline_new(0, MS);
    uint64_t total = 0;
    for (uint32_t reading = 0; reading < 5000; reading++) {
        for (uint32_t i = 0; i < 64; i++, total += i) {
            char thread[32];
            snprintf(thread, sizeof thread, "worker-%u", reading < 4900 ? i : reading * 64 + i);
            timeline_add(timeline, (struct place){steady.method, reading < 4500 ? i : reading * 64 + i}, thread,
                         (struct totals){1, i + 1});
        }
        assert_true(timeline_close_slice(timeline, (reading + 1) * MS, NULL));
        timeline_add_pause(timeline, (struct timeline_pause){reading * MS, reading * MS + 9, 1, 9, 9});
    }
    assert_true(mallinfo2().uordblks + mallinfo2().hblkhd - before < 12 << 20);
    assert_int_equal(bytes_within(timeline, NULL, 0, UINT64_MAX), total);
    assert_true(bytes_within(timeline, TIMELINE_OTHER_LOCATIONS, 0, UINT64_MAX) > 0);
    timeline_free(timeline);
}

static void many_threads_fold_before_their_location_does(void **state) {
    (void)state;
    struct timeline *timeline = timeline_new(0, MS);
    for (int i = 0; i < 3000; i++) {
        char thread[32];
        snprintf(thread, sizeof thread, "worker-%d", i);
        timeline_add(timeline, steady, thread, (struct totals){1, 16});
    }
    record(timeline, burst, 8, MS);
    assert_int_equal(bytes_within(timeline, steady.method, 0, MS), 48000);
    assert_int_equal(bytes_within(timeline, burst.method, 0, MS), 8);
    timeline_free(timeline);
}

static void many_locations_keep_their_one_thread(void **state) {
    (void)state;
    struct timeline *timeline = timeline_new(0, MS);
    for (uint32_t line = 1; line <= 200; line++)
        timeline_add(timeline, (struct place){steady.method, line}, "main", (struct totals){1, line});
    assert_true(timeline_close_slice(timeline, MS, NULL));
    const struct timeline_slice *slice = timeline_slice(timeline, 0);
    assert_int_equal(slice->cell_count, TIMELINE_MAX_CELLS);
    for (size_t i = 0; i < slice->cell_count; i++)
        assert_string_equal(slice->cells[i].thread->method,
                            slice->cells[i].location->line ? "main" : TIMELINE_OTHER_THREADS);
    timeline_free(timeline);
}

static void the_largest_locations_keep_their_names_in_any_order(void **state) {
    (void)state;
    enum {
        LINES = 1499 // a prime, so that each stride gives them all in another order
    };
    for (uint32_t stride = 1; stride < LINES; stride += 107) {
        struct timeline *timeline = timeline_new(0, MS);
        for (uint32_t i = 1; i < LINES; i++)
            timeline_add(timeline, (struct place){steady.method, i * stride % LINES}, "main",
                         (struct totals){1, i * stride % LINES});
        assert_true(timeline_close_slice(timeline, MS, NULL));
        const struct timeline_slice *slice = timeline_slice(timeline, 0);
        assert_int_equal(slice->totals.bytes, LINES * (LINES - 1) / 2);
        size_t largest = 0;
        for (size_t i = 0; i < slice->cell_count; i++)
            largest += slice->cells[i].location->line >= LINES - (TIMELINE_MAX_CELLS - 2);
        assert_int_equal(largest, TIMELINE_MAX_CELLS - 2);
        timeline_free(timeline);
    }
}

static void an_unclosed_reading_carries_into_the_next(void **state) {
    (void)state;
    struct timeline *timeline = timeline_new(0, MS);
    record(timeline, steady, 1, MS);
    timeline_add(timeline, steady, NULL, (struct totals){1, 100});
    assert_false(timeline_close_slice(timeline, MS, NULL));
    record(timeline, steady, 20, 2 * MS);
    assert_int_equal(timeline_slice_count(timeline), 2);
    assert_int_equal(bytes_within(timeline, NULL, MS, 3 * MS), 120);
    timeline_free(timeline);
}

static void joined_pauses_keep_their_count_sum_and_longest(void **state) {
    (void)state;
    struct timeline *timeline = timeline_new(0, MS);
    for (uint64_t i = 0; i < 10000; i++) {
        uint64_t length = i == 5 ? 900 : 100;
        timeline_add_pause(timeline, (struct timeline_pause){i * MS, i * MS + length, 1, length, length});
    }
    uint64_t count = 0, paused = 0, longest = 0;
    for (size_t i = 0; i < timeline_pause_count(timeline); i++) {
        const struct timeline_pause *pause = timeline_pause(timeline, i);
        count += pause->count;
        paused += pause->paused;
        longest = pause->longest > longest ? pause->longest : longest;
    }
    assert_int_equal(timeline_pause_count(timeline), TIMELINE_MAX_PAUSES);
    assert_int_equal(count, 10000);
    assert_int_equal(paused, 10000 * 100 + 800);
    assert_int_equal(longest, 900);
    timeline_free(timeline);
}

static void merging_lines_up_by_wall_clock_and_loses_no_byte(void **state) {
    (void)state;
    struct timeline *early = timeline_new(5000 * MS, MS), *late = timeline_new(5010 * MS + 333 * US, MS);
    for (int i = 0; i < 30; i++)
        record(early, steady, 1001, MS);
    record(late, burst, 777777, 7 * MS);
    timeline_add_pause(late, (struct timeline_pause){MS, 2 * MS, 1, MS, MS});
    timeline_add_pause(early, (struct timeline_pause){20 * MS, 21 * MS, 1, MS, MS});

    struct timeline *merged = timeline_merge(late, early);
    assert_int_equal(timeline_clock(merged)->origin, 5000 * MS);
    assert_int_equal(timeline_end(merged), 30 * MS);
    assert_int_equal(bytes_within(merged, steady.method, 0, UINT64_MAX), 30030);
    assert_int_equal(bytes_within(merged, burst.method, 10333 * US, 17333 * US), 777777);
    assert_int_equal(timeline_pause(merged, 0)->start, 11333 * US);
    assert_int_equal(timeline_pause(merged, 1)->start, 20 * MS);
    timeline_free(merged);

    timeline_set_clock(late, (struct timeline_clock){.origin = 9000 * MS, .period = MS});
    merged = timeline_merge(early, late);
    assert_int_equal(bytes_within(merged, NULL, 30 * MS, 4000 * MS), 0);
    assert_int_equal(bytes_within(merged, NULL, 4000 * MS, 4007 * MS), 777777);
    timeline_free(merged);
    timeline_free(early);
    timeline_free(late);
}

static char *sample_json(void) {
    struct timeline *timeline = timeline_new(0, 0);
    timeline_set_clock(timeline, (struct timeline_clock){7 * US, MS, 3 * MS, 3, 1});
    record(timeline, (struct place){"a\"b\n</script>\xff", 3}, 24, MS);
    record(timeline, steady, 48, 2 * MS);
    timeline_add_pause(timeline, (struct timeline_pause){10, 30, 2, 15, 9});
    char *text = json_of(timeline);
    timeline_free(timeline);
    return text;
}

static void json_round_trips(void **state) {
    (void)state;
    struct problem problem;
    char *text = sample_json();
    assert_non_null(strstr(text, "\"achieved_period_ns\":1500000,"));
    assert_non_null(strstr(text, "\"a\\\"b\\n</script>?\""));
    struct timeline *timeline = parse(text, &problem);
    char *again = json_of(timeline);
    assert_string_equal(text, again);
    timeline_free(timeline);
    free(again);
    free(text);
}

static void damaged_json_is_refused_by_name(void **state) {
    (void)state;
    static const char *const damage[][3] = {
        {"\"period_ns\":1000000", "\"period_ns\":-100000", "period_ns"},
        {"\"merged_readings\":1", "\"merged_readings\":4", "merged_readings"},
        {"\"start_ns\":1000000", "\"start_ns\":1000001", "start_ns"},
        {"\"end_ns\":3000000", "\"end_ns\":1000000", "end_ns"},
        {"\"bytes\":48", "\"bytes\":49", "bytes"},
        {"[1,0,1,48]", "[2,0,1,48]", "cells"},
        {"[1,0,1,48]", "[1,1,1,48]", "cells"},
        {"[1,0,1,48]", "[1,0,1   ]", "cells"},
        {"[0,1000000,24]", "[0,0      ,24]", "peak"},
        {"\"main\"", "123456", "threads"},
        {"\"pauses\"", "\"pausez\"", "pauses"},
    };
    for (size_t i = 0; i < sizeof damage / sizeof *damage; i++) {
        struct problem problem;
        char *text = sample_json(), *at = strstr(text, damage[i][0]);
        assert_non_null(at);
        memcpy(at, damage[i][1], strlen(damage[i][0]));
        assert_null(parse(text, &problem));
        assert_non_null(strstr(problem.text, damage[i][2]));
        free(text);
    }
}

static void only_an_interrupted_reading_is_distrusted(void **state) {
    (void)state;
    struct pace pace = {.period = 50 * US};
    uint64_t now = 0;
    for (int reading = 0; reading < 300; reading++) {
        uint64_t before = pace_next(&pace, now);
        now = before + (reading == 250 ? 4 * MS : 20 * US);
        bool trusted = pace_judge(&pace, before, now);
        assert_true(reading < 200 || trusted == (reading != 250));
        assert_true(reading < 200 || !trusted || pace.last_trusted == before + 10 * US);
    }
    // The 80 readings that were missed are not made up for.
    assert_in_range(now, 300 * (50 * US) + 3900 * US, 300 * (50 * US) + 4100 * US);
}

static double sum_of_pair(const void *owner, size_t i) {
    const uint32_t *items = owner;
    return items[i] + items[i + 1];
}

static bool add_pair(void *owner, size_t i) {
    uint32_t *items = owner;
    items[i + 1] += items[i];
    return true;
}

static void a_series_joins_the_same_pairs_with_its_costs_kept_or_not(void **state) {
    (void)state;
    uint32_t items[2][257], total = 0;
    float costs[257];
    for (size_t kept = 0; kept < 2; kept++) {
        struct time_series series = TIME_SERIES(items[kept], items[kept], sum_of_pair, add_pair);
        series.costs = kept ? costs : NULL;
        srand48(1);
        for (size_t i = 0; i < 5000; i++) {
            assert_true(time_series_make_room(&series));
            total += items[kept][series.count++] = i == 100 ? 1000000 : (uint32_t)lrand48() % 100;
        }
        size_t bursts = 0;
        for (size_t i = 0; i < series.count; i++) {
            total -= items[kept][i];
            bursts += items[kept][i] == 1000000;
        }
        assert_int_equal(total, 0);
        assert_int_equal(bursts, 1);
    }
    assert_memory_equal(items[0], items[1], sizeof items[0]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_series_joins_the_same_pairs_with_its_costs_kept_or_not),
        cmocka_unit_test(an_old_burst_keeps_its_edges_and_peak_in_a_long_noisy_run),
        cmocka_unit_test(memory_is_bounded_whatever_the_names),
        cmocka_unit_test(many_threads_fold_before_their_location_does),
        cmocka_unit_test(many_locations_keep_their_one_thread),
        cmocka_unit_test(the_largest_locations_keep_their_names_in_any_order),
        cmocka_unit_test(an_unclosed_reading_carries_into_the_next),
        cmocka_unit_test(joined_pauses_keep_their_count_sum_and_longest),
        cmocka_unit_test(merging_lines_up_by_wall_clock_and_loses_no_byte),
        cmocka_unit_test(only_an_interrupted_reading_is_distrusted),
        cmocka_unit_test(json_round_trips),
        cmocka_unit_test(damaged_json_is_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
